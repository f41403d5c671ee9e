// SPDX-License-Identifier: GPL-2.0-or-later
// Notes what the page of an instruction trace shows, for itrace.sh.
{
	const texts = selector => [...document.querySelectorAll(selector)].map(node => node.textContent);
	const canvas = byId('plot');
	const seen = {
		errors,
		markup: document.querySelectorAll('img').length,
		run: byId('run').textContent,
		warning: texts('.finding.warning p'),
		access: texts('#memory tbody tr:first-child td').slice(0, 3),
		isPlotted: canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean),
	};

	document.body.append(make('pre', '', encodeURIComponent(JSON.stringify(seen))));
}
