// SPDX-License-Identifier: GPL-2.0-or-later
// Appended to the page of a summary or a callgraph, this uses it as a person would, and leaves what
// it saw in the document.
'use strict';

const all = selector => [...document.querySelectorAll(selector)];
const texts = selector => all(selector).map(element => element.textContent);

function useSummary(seen) {
	const names = () => texts('#rows .function');

	// The event would come only after this script.
	function follow(element) {
		element.click();
		onhashchange();
	}

	function set(id, value) {
		byId(id)[typeof value === 'boolean' ? 'checked' : 'value'] = value;
		byId(id).dispatchEvent(new Event('input'));
	}

	const openTab = name => follow(all(`#tabs [value=${name}]`)[0]);
	const showsIdle = () => /idle \(102\)/.test(byId('summary').textContent);

	seen.top = texts('.thread .function');
	seen.link = all('.thread a[href^=file]')[0].href;
	seen.idle = [showsIdle()];
	set('hide-idle', false);
	seen.idle.push(showsIdle());

	openTab('table');
	seen.rows = names().length;
	byId('table').scrollIntoView();
	seen.scrolled = scrollY;
	seen.missing = texts('#rows tbody tr:first-child td');
	set('cpu', '1');
	seen.onCpu = names();
	set('cpu', '-1');
	all('#rows th').find(heading => heading.textContent === 'Calls').click();
	seen.byCalls = names()[0];
	set('filter', 'SM?ll*99999');
	seen.filtered = names();
	set('filter', '<img');
	seen.command = all('#rows td button').at(-1).title;
	follow(all('#rows .function')[0]);
	seen.markup = all('img').length;

	set('filter', 'frame(');
	follow(all('#rows .function')[0]);
	seen.butterfly = texts('#butterfly .function');
	const spike = all('.histogram .slow span')[0].getBoundingClientRect();
	seen.spike = spike.width > 3 && spike.height > 5;
	seen.chase = texts('#slow-command code')[0];

	set('filter', '');
	openTab('flame');
	seen.estimated = texts('.frames .estimated');
	openTab('inlined');
	seen.inlined = texts('#inlined .function');
	openTab('coverage');
	seen.skipped = byId('coverage').textContent;
}

function useCallgraph(seen) {
	const canvas = all('canvas')[0];
	const x = ns => (ns - view[0]) / (view[1] - view[0]) * canvas.clientWidth;
	const y = depth => (depth + 0.1) * LANE_HEIGHT;
	const hasInk = (ns, depth) => canvas.getContext('2d').getImageData(x(ns), y(depth), 1, 1).data[3] > 0;

	function mouse(type, ns, depth) {
		const box = canvas.getBoundingClientRect();

		canvas.dispatchEvent(new MouseEvent(type, { bubbles: true, clientX: box.left + x(ns), clientY: box.top + y(depth) + 5 }));
	}

	seen.markup = all('img').length;
	seen.hot = texts('.hot .function');
	seen.ink = [hasInk(400, 3), hasInk(700, 3)];
	mouse('mousemove', 400, 3);
	seen.tip = byId('tip').textContent;
	mouse('mousedown', 400, 3);
	mouse('mouseup', 400, 3);
	seen.clicked = view;
	byId('reset').click();
	seen.reset = view;
	mouse('mousedown', 600, 0);
	mouse('mousemove', 900, 0);
	mouse('mouseup', 900, 0);
	seen.dragged = view.map(ns => 10 * Math.round(ns / 10));
	seen.folded = [all('.fold').length];
	all('.fold')[0].click();
	seen.folded.push(all('.fold').length);
}

addEventListener('load', () => {
	const seen = { errors: window.errors };

	try {
		(data.nodes ? useCallgraph : useSummary)(seen);
	} catch (error) {
		seen.errors.push(error.stack);
	}
	document.body.replaceChildren(make('pre', '', encodeURIComponent(JSON.stringify(seen))));
});
