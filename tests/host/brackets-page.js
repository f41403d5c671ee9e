// SPDX-License-Identifier: GPL-2.0-or-later
// Appended to a report with brackets, this uses it as a person would, as report-page.js does.
'use strict';

addEventListener('load', () => {
	const seen = { errors: window.errors };
	const rows = [...document.querySelectorAll('tr.group')];

	seen.counts = rows.map(row => row.cells[1].textContent);
	seen.lanes = [...document.querySelectorAll('#lanes .name')].map(name => name.textContent);
	seen.notice = byId('lanes').nextSibling.textContent;

	rows[1].click();
	document.querySelector('tr.instance').click();
	seen.zoomed = [...new Set([...tracks, ...lanes].filter(track => track.graph)
		.map(track => track.graph.xAxisRange().map(time => time.toFixed(4)).join('-')))];

	rows[2].click();
	document.querySelectorAll('tr.instance')[5].click();
	const { graph } = lanes[2];
	const box = graph.canvas_.getBoundingClientRect();

	graph.canvas_.dispatchEvent(new MouseEvent('mousemove', {
		bubbles: true, view: window, clientY: box.top + 5,
		clientX: box.left + graph.toDomXCoord((shown[0] + shown[1]) / 2),
	}));
	seen.tip = byId('tip').textContent;
	seen.markup = document.querySelectorAll('img, b').length;
	document.body.replaceChildren(make('pre', '', encodeURIComponent(JSON.stringify(seen))));
});
