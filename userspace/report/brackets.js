// SPDX-License-Identifier: GPL-2.0-or-later
// Adds brackets and frames to the page of page.js. Their names are only ever text.
'use strict';

const MAX_LANES = 24;
const MAX_DEPTH = 12;
const ROW_PIXELS = 16;
const MAX_TIP_ROWS = 24;
const ENDINGS = ['complete', 'unwound', 'unfinished', 'jumped'];
const SPREAD_HEADINGS = ['Total', 'Mean', 'Least', 'Median', '90%', '99%', 'Greatest'];
const groupOf = new Map(data.brackets?.groups.map((group, rank) => [group.id, { ...group, rank }]));
const lanes = [];

const instanceOf = ([id, process, thread, depth, ending, frame, startNs, lengthNs, threadName,
		     statuses, ...values]) =>
	({ group: groupOf.get(id), process, thread, depth, ending, frame, lengthNs, threadName,
	   statuses, values, start: startNs / 1e9, end: (startNs + lengthNs) / 1e9 });

const tint = group => `hsl(${(170 + 137.5 * group.rank) % 360} 55% 68%)`;
const cell = (style, ...children) => make('td', style, ...children);
const headings = (first, ...rest) => make('tr', '', make('th', '', first),
					  ...rest.map(text => make('th', 'number', text)));

function amount(number, unit) {
	if (unit !== 'ns' || number === null)
		return short(number, unit);
	const step = Math.min(Math.max(Math.floor(Math.log10(number) / 3), 0), 3);

	return `${Number((number / 1000 ** step).toPrecision(3))} ${['ns', 'µs', 'ms', 's'][step]}`;
}

const spreadCells = ([, ...numbers], unit, hasTotal = true) =>
	numbers.map((number, i) => cell('number', i || hasTotal ? amount(number, unit) : ''));

function describe(instance) {
	const isFrame = instance.group.type === 'frame';

	return [
		instance.frame >= 0 && `${isFrame ? '' : 'in '}frame ${instance.frame}`,
		`at ${instance.start.toFixed(6)} s`,
		`${instance.threadName || 'thread'} ${instance.thread}`,
		instance.ending && `${ENDINGS[instance.ending]}, so its real end is unknown`,
	].filter(Boolean).join(' · ');
}

function zoomTo(instance) {
	const margin = Math.max(instance.end - instance.start, 1e-6);

	zoom([Math.max(instance.start - margin, whole[0]), Math.min(instance.end + margin, whole[1])]);
}

function showTip(instance, event) {
	const tip = byId('tip');

	tip.hidden = !instance;
	if (!instance)
		return;
	const rows = instance.values.map((value, i) => [data.rows[i], value, instance.statuses[i]])
		.filter(([, value]) => value !== null).slice(0, MAX_TIP_ROWS);

	tip.replaceChildren(
		make('div', 'name', `${instance.group.name}: ${amount(instance.lengthNs, 'ns')}`),
		make('div', 'dim', describe(instance)),
		make('table', '', ...rows.map(([row, value, status]) =>
			make('tr', '', cell('', row.name), cell('number', amount(value, row.unit)),
			     cell('', ...tagsOf(row, data.statusNames[status]))))));
	tip.style.left = Math.max(Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20), 0) + 'px';
	tip.style.top = Math.max(Math.min(event.clientY + 14, innerHeight - tip.offsetHeight), 0) + 'px';
}

function worstRow(instance) {
	const row = make('tr', 'instance', cell('', describe(instance)),
			 cell('number', amount(instance.lengthNs, 'ns')));

	row.addEventListener('mousemove', event => showTip(instance, event));
	row.addEventListener('mouseleave', () => showTip());
	row.addEventListener('click', () => {
		zoomTo(instance);
		byId('lanes').scrollIntoView({ block: 'center' });
	});
	return row;
}

function detailsOf(group) {
	if (!group.counters)
		return [make('p', 'dim', 'For its counters, give its name to xpmu report --bracket.')];
	const label = (row, status) => cell('', row.name, ' ', ...tagsOf(row, data.statusNames[status]));
	const counters = group.counters.map((spread, i) => [data.rows[i], spread])
		.filter(([, spread]) => spread[1] !== null)
		.map(([row, spread]) => make('tr', '', label(row, spread[0]),
					     ...spreadCells(spread, row.unit, row.isRate)));
	const metrics = group.metrics.map((metric, i) => [data.rows[group.counters.length + i], metric])
		.filter(([row, [, value]]) => value !== null && !row.isRate)
		.map(([row, [status, value]]) => make('tr', '', label(row, status), cell(''),
						      cell('number', amount(value, row.unit))));

	return [make('table', '', headings('In each', ...SPREAD_HEADINGS), ...counters, ...metrics),
		make('table', '', headings('The longest; click to zoom', 'Time'),
		     ...group.worst.map(instanceOf).map(worstRow))];
}

function groupRow(group) {
	const swatch = make('span', 'swatch');
	const tags = [group.type, group.incomplete && `${grouped(group.incomplete)} incomplete`];
	const row = make('tr', 'group',
			 cell('', swatch, group.name, ' ',
			      ...tags.filter(Boolean).map((text, i) => make('span', i ? 'tag warning' : 'tag', text))),
			 cell('number', grouped(group.count)), ...spreadCells(group.time, 'ns'));
	const toggle = () => {
		const wasOpen = row.getAttribute('aria-expanded') === 'true';

		row.setAttribute('aria-expanded', !wasOpen);
		if (wasOpen)
			return row.nextSibling.remove();
		row.after(make('tr', '', cell('details', ...detailsOf(group))));
		row.nextSibling.firstChild.colSpan = row.cells.length;
	};

	swatch.style.background = tint(group);
	row.title = group.module;
	row.tabIndex = 0;
	row.addEventListener('click', toggle);
	row.addEventListener('keydown', ({ key }) => key === 'Enter' && toggle());
	return row;
}

// A frame is as tall as it is long. A bracket is a row lower than the one that encloses it.
function boxOf(lane, instance, area) {
	const left = Math.max(lane.graph.toDomXCoord(instance.start), area.x);
	const right = Math.min(lane.graph.toDomXCoord(instance.end), area.x + area.w);
	const height = lane.isFrames ? Math.max(area.h * instance.lengthNs / lane.longestNs, 2) :
				       ROW_PIXELS - 1;
	const top = lane.isFrames ? area.h - height : ROW_PIXELS * Math.min(instance.depth, MAX_DEPTH - 1);

	return [left, area.y + top, Math.max(right - left - (right - left > 3), 1), height];
}

const isShown = (instance, [from, to]) => instance.end >= from && instance.start <= to;

function paintLane(lane, canvas, area, graph) {
	const range = graph.xAxisRange();
	const instances = lane.instances.filter(instance => isShown(instance, range));

	lane.graph = graph;
	lane.longestNs = instances.reduce((most, instance) => Math.max(most, instance.lengthNs), 1);
	if (lane.isFrames)
		lane.hint.textContent = `frames of process ${lane.instances[0].process}` +
			(instances.length ? `; the tallest took ${amount(lane.longestNs, 'ns')}` : '');
	canvas.save();
	canvas.font = '11px system-ui, sans-serif';
	for (const instance of instances) {
		const [x, y, width, height] = boxOf(lane, instance, area);
		const text = lane.isFrames ? String(instance.frame) : instance.group.name;

		canvas.globalAlpha = instance.ending ? 0.45 : 1;
		canvas.fillStyle = tint(instance.group);
		canvas.fillRect(x, y, width, height);
		canvas.fillStyle = '#111';
		if (width > 26 && height > 12)
			canvas.fillText(text.slice(0, width / 6.5 - 1), x + 3, y + 11, width - 4);
	}
	canvas.restore();
}

function instanceAt(lane, event) {
	const area = lane.graph.getArea(), range = lane.graph.xAxisRange();
	const [x, y] = lane.graph.eventToDomCoords(event);

	return lane.instances.findLast(instance => {
		if (!isShown(instance, range))
			return false;
		const [left, top, width, height] = boxOf(lane, instance, area);

		return x >= left - 1 && x <= left + width + 1 &&
		       (lane.isFrames || (y >= top && y <= top + height));
	});
}

function showLane(lane) {
	const [first] = lane.instances;
	const depth = lane.instances.reduce((most, instance) => Math.max(most, instance.depth), 1);
	const plot = make('div', 'plot');
	const title = lane.isFrames ? first.group.name : `${first.threadName || 'thread'} ${first.thread}`;

	lane.hint = make('div', 'hint', `${first.group.type} brackets of process ${first.process}`);
	if (!lane.isFrames)
		plot.style.height = ROW_PIXELS * Math.min(depth + 1, MAX_DEPTH) + 20 + 'px';
	byId('lanes').append(make('div', 'track', make('div', 'label', make('div', 'name', title), lane.hint), plot));

	// An empty chart gives it the others' axis, zooming and panning.
	lane.graph = new Dygraph(plot, whole.map(time => [time, 0]), {
		...sharedOptions(lane),
		labels: ['time', 'none'],
		strokeWidth: 0,
		highlightCircleSize: 0,
		drawGrid: false,
		axisLineColor: colour('line'),
		underlayCallback: (...where) => paintLane(lane, ...where),
	});
	followers.push(lane);
	plot.addEventListener('mousemove', event => showTip(instanceAt(lane, event), event));
	plot.addEventListener('mouseleave', () => showTip());
}

function showLanes() {
	const byKey = new Map();
	const total = data.brackets.groups.reduce((sum, group) => sum + group.count + group.incomplete, 0);

	for (const instance of data.brackets.instances.map(instanceOf)) {
		const isFrames = instance.group.type === 'frame';
		const key = [instance.process, instance.group.type, isFrames ? instance.group.id : instance.thread].join();

		if (!byKey.has(key))
			byKey.set(key, { isFrames, instances: [], busyNs: 0 });
		byKey.get(key).instances.push(instance);
		byKey.get(key).busyNs += instance.depth ? 0 : instance.lengthNs;
	}
	lanes.push(...[...byKey.values()].sort((a, b) => b.isFrames - a.isFrames || b.busyNs - a.busyNs)
		.slice(0, MAX_LANES));
	byId('lanes').hidden = false;
	byId('lanes').closest('section').hidden = false;
	lanes.forEach(showLane);

	const drawn = lanes.reduce((sum, lane) => sum + lane.instances.length, 0);

	if (drawn < total)
		byId('lanes').after(make('p', 'notice',
			`The timeline has the longest ${grouped(drawn)} of ${grouped(total)} brackets and frames` +
			(byKey.size > MAX_LANES ? `, on the busiest ${MAX_LANES} of ${byKey.size} tracks` : '') +
			'. For more, give xpmu report --from and --to, or --bracket.'));
}

if (groupOf.size) {
	byId('brackets').closest('section').hidden = false;
	byId('brackets').append(headings('Name', 'Count', ...SPREAD_HEADINGS),
				...[...groupOf.values()].map(groupRow));
	showLanes();
	drawVisible();
}
