// SPDX-License-Identifier: GPL-2.0-or-later
// Appended to a report, this uses it as a person would, and leaves what it saw in the document.
'use strict';

addEventListener('load', () => {
	const seen = { errors: window.errors };
	const trackOf = name => tracks.find(track => track.row.name === name);

	// Where a chart has a time, at this share of its height from the top.
	function place(name, time, height) {
		const { graph } = trackOf(name);
		const { y, h } = graph.getArea();

		return [graph.toDomXCoord(time), y + h * height];
	}

	function mouse(type, name, time) {
		const { plot } = trackOf(name);
		const box = plot.getBoundingClientRect();
		const [x, y] = place(name, time, 0.5);

		[...plot.querySelectorAll('canvas')].at(-1).dispatchEvent(new MouseEvent(type,
			{ bubbles: true, view: window, buttons: 1, clientX: box.left + x, clientY: box.top + y }));
	}

	// Whether the chart's own green is drawn near there.
	function hasInk(name, time, height) {
		const [x, y] = place(name, time, height);
		const pixels = trackOf(name).graph.hidden_ctx_.getImageData(x - 2, y, 5, 1).data;

		return [0, 4, 8, 12, 16].some(i => pixels[i + 3] && pixels[i + 1] > pixels[i] + 60);
	}

	seen.page = getComputedStyle(document.body).backgroundColor;
	seen.title = byId('command').textContent;
	seen.notices = byId('notices').textContent;
	seen.finding = document.querySelector('.finding p').textContent;
	seen.markup = document.querySelectorAll('img, b').length;
	seen.findingsOnTop = byId('findings').offsetTop < byId('charts').offsetTop;
	seen.spike = [hasInk('sim_0.c0', 43.2095, 0.2), hasInk('sim_0.c0', 50, 0.2)];
	seen.gap = [hasInk('sim_0.c1', 10, 0.6), hasInk('sim_0.c1', 22, 0.6)];

	mouse('mousemove', 'sim_0.c0', 22);
	seen.reading = trackOf('sim_0.c1').reading.textContent;

	mouse('mousedown', 'sim_0.c0', 40);
	mouse('mousemove', 'sim_0.c0', 45);
	mouse('mouseup', 'sim_0.c0', 45);
	const ranges = () => [...new Set(tracks.filter(track => track.graph)
		.map(track => track.graph.xAxisRange().map(Math.round).join('-')))];
	seen.zoomed = ranges();
	byId('reset').click();
	seen.reset = ranges();

	byId('filter').value = 'C63';
	byId('filter').dispatchEvent(new Event('input'));
	seen.filtered = tracks.filter(track => track.graph).map(track => track.row.name);
	document.body.replaceChildren(make('pre', '', encodeURIComponent(JSON.stringify(seen))));
});
