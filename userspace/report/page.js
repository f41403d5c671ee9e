// SPDX-License-Identifier: GPL-2.0-or-later
// Text from the capture only ever becomes a text node. Dygraphs, which writes HTML, gets numbers.
'use strict';

const byId = id => document.getElementById(id);
const data = JSON.parse(byId('data').textContent);
const edges = data.edgesUs.map(us => us / 1e6);
const whole = [edges[0], edges.at(-1)];
const FIRST_MISSING = data.statusNames.indexOf('asleep');
const tracks = [];
// Other charts that zoom with the tracks.
const followers = [];
let shown = whole;

function make(tag, className, ...children) {
	const element = document.createElement(tag);

	element.className = className;
	element.append(...children);
	return element;
}

const colour = name => getComputedStyle(document.body).getPropertyValue('--' + name).trim();
const grouped = number => number.toLocaleString('en', { maximumFractionDigits: 3 });

function short(number, unit = '') {
	if (number === null)
		return 'n/a';
	const size = Math.abs(number);
	const step = size < 1000 || unit === '%' ? 0 : Math.min(Math.floor(Math.log10(size) / 3), 6);
	const digits = Number((number / 1000 ** step).toPrecision(size < 1000 || step ? 3 : 6));
	const prefix = ' kMGTPE'[step].trim();

	// A prefix cannot join a unit that may have one already.
	if (/^(Hz|B|W|J)(\/s)?$/.test(unit))
		return `${digits} ${prefix}${unit}`;
	return digits + prefix + (/^(%|\/|$)/.test(unit) ? '' : ' ') + unit;
}

function seconds(time, precision) {
	return time.toFixed(Math.min(Math.max(Math.ceil(-Math.log10(precision)), 0), 6)) + ' s';
}

function toneOf(status) {
	const index = data.statusNames.indexOf(status);

	return index < 0 || index >= FIRST_MISSING ? 'missing' : 'warning';
}

const statusTag = status => make('span', 'tag ' + toneOf(status), status);

function tagsOf(row, status = row.status) {
	return [
		status !== 'exact' && statusTag(status),
		row.simulated && make('span', 'tag warning', 'simulated'),
		row.userOnly && make('span', 'tag', 'user only'),
	].filter(Boolean);
}

function showRun() {
	const title = data.command || `Counters for ${data.target}`;

	document.title = `${title} – xpmu`;
	byId('command').append(title);
	byId('run').append([
		`${grouped(data.elapsedNs / 1e9)} s`,
		`${grouped(data.samples)} samples at ${short(1e9 / data.periodNs, 'Hz')}`,
		data.command && data.target !== 'the command' && `counting ${data.target}`,
		data.exitStatus && `exit status ${data.exitStatus}`,
		data.mode !== 'default' && `mode ${data.mode}`,
		...data.devices.filter(device => device.name !== 'cpu')
			.map(device => `${device.name}: ${device.driver || device.model}`),
		data.host !== '(none)' && data.host,
		`Linux ${data.kernel}, ${data.architecture}, ${data.cpus} CPUs`,
		data.started,
	].filter(Boolean).join(' · '));
	byId('notices').append(...data.notices.map(text => make('p', 'notice', text)));
}

function showFindings() {
	const cards = ['warning', 'good', 'normal'].flatMap(level =>
		data.rows.filter(row => row.finding === level).map(row =>
			make('article', 'finding ' + level,
			     make('div', '', make('strong', '', short(row.total, row.unit)),
				  make('span', 'name', row.name), ...tagsOf(row),
				  make('span', 'tag', level)),
			     make('p', '', row.advice))));

	byId('findings').append(...cards);
	if (!cards.length)
		byId('findings').append(make('p', 'dim', 'No metric has advice for this capture.'));
}

// A column is a heading, a class, and what a row has in it.
function showTable(id, rows, columns) {
	const line = cells => make('tr', '', ...cells);

	byId(id).closest('section').hidden = !rows.length;
	byId(id).append(line(columns.map(([heading, style]) => make('th', style, heading))),
			...rows.map(row => line(columns.map(([, style, cell]) =>
				make('td', style, ...[cell(row)].flat())))));
}

function showTables() {
	const name = row => row.name;
	const total = row => row.total === null ? 'n/a' : `${grouped(row.total)} ${row.unit}`;
	const status = row => [row.status === 'exact' ? 'exact ' : '', ...tagsOf(row)];
	const about = row => [row.description, make('div', '', row.reason)];

	showTable('metrics', data.rows.filter(row => row.isMetric), [
		['Metric', '', name], ['Value', 'number', total], ['Good', '', row => row.good],
		['Status', '', status], ['Meaning', 'dim', about],
	]);
	showTable('counters', data.rows.filter(row => !row.isMetric), [
		['Counter', '', name], ['Value', 'number', total],
		['Rate', 'number', row => row.isRate ? short(row.level, row.levelUnit) : ''],
		['Scope', '', row => row.scope], ['Status', '', status],
		['Counted', 'number',
		 row => row.total === null ? '' : Math.floor(1000 * row.counted) / 10 + '%'],
		['Description', 'dim', about],
	]);
	showTable('devices', data.devices, [
		['Device', '', name], ['GPU', '', device => device.gpu],
		['Driver', '', device => device.driver], ['Model', '', device => device.model],
		['Evidence', '', device => [device.evidence + ' ', ...tagsOf(device, 'exact')]],
	]);
}

// What a track says at the point under the mouse or, with none, of the whole capture.
function showReading({ row, reading }, point) {
	const pointed = point !== undefined;
	const note = !pointed ? 'mean' :
		     row.high && row.high[point] !== null ?
			`${short(row.low[point])} to ${short(row.high[point])}` : '';

	reading.replaceChildren(short(pointed ? row.mean[point] : row.level, row.levelUnit), ' ',
				make('span', 'dim', note), ' ',
				...tagsOf(row, pointed ? data.statusNames[row.statuses[point]] : undefined));
}

function showWindow(point) {
	const precision = (shown[1] - shown[0]) / 1000;

	byId('window').textContent = point === undefined ?
		`${seconds(shown[0], precision)} to ${seconds(shown[1], precision)}` :
		`at ${seconds(edges[point], precision)}`;
}

function pointAt(source, point) {
	showWindow(point);
	for (const track of tracks.filter(track => track.graph)) {
		showReading(track, point);
		if (track !== source)
			track.graph.setSelection(point ?? false);
	}
}

function zoom(range, source) {
	if (range[0] === shown[0] && range[1] === shown[1])
		return;
	shown = range;
	showWindow();
	byId('reset').disabled = shown[0] <= whole[0] && shown[1] >= whole[1];
	for (const track of [...tracks, ...followers].filter(track => track.graph && track !== source))
		track.graph.updateOptions({ dateWindow: [...shown] });
}

// Shades the times that have no value, and underlines those whose value is not exact.
function paintStatuses(row, canvas, area, graph) {
	const colours = { missing: colour('missing'), warning: colour('warning') };

	canvas.save();
	for (const run of row.statuses.matchAll(/([1-9])\1*/g)) {
		const tone = toneOf(data.statusNames[run[1]]);
		const left = Math.max(graph.toDomXCoord(edges[run.index]), area.x);
		const width = graph.toDomXCoord(edges[run.index + run[0].length]) - left;

		if (width < 0)
			continue;
		canvas.fillStyle = colours[tone];
		canvas.globalAlpha = tone === 'missing' ? 0.13 : 0;
		canvas.fillRect(left, area.y, Math.max(width, 1), area.h);
		canvas.globalAlpha = 1;
		canvas.fillRect(left, area.y + area.h - 3, Math.max(width, 1), 3);
	}
	canvas.restore();
}

function coloursOf(row) {
	const ink = colour(row.isMetric ? 'metric' : row.name.startsWith('cpu.') ? 'cpu' : 'gpu');
	const [red, green, blue] = ink.match(/\w\w/g).map(pair => parseInt(pair, 16));
	const faint = `rgba(${red},${green},${blue},0.4)`;

	return {
		colors: row.high ? [faint, faint, ink] : [ink],
		gridLineColor: colour('line'),
		axisLineColor: colour('line'),
	};
}

const sharedOptions = (track, formatLevel = () => '') => ({
	dateWindow: [...shown],
	legend: 'never',
	panEdgeFraction: 1e-9,
	axisLabelFontSize: 10,
	axes: {
		x: { axisLabelFormatter: time => Number(time.toFixed(6)) + ' s' },
		y: { axisLabelFormatter: formatLevel, axisLabelWidth: 40, pixelsPerLabel: 20 },
	},
	drawCallback: (graph, isFirst) => isFirst || zoom(graph.xAxisRange(), track),
});

function draw(track) {
	const { row, plot } = track;
	const keys = row.high ? ['high', 'low', 'mean'] : ['mean'];
	const axisUnit = row.levelUnit === '%' ? '%' : '';
	const last = edges.length - 2;
	const points = edges.map((time, i) =>
		[time, ...keys.map(key => row[key][Math.min(i, last)] ?? NaN)]);

	track.graph = new Dygraph(plot, points, {
		...sharedOptions(track, level => level ? short(level, axisUnit) : ''),
		...coloursOf(row),
		labels: ['time', ...keys],
		series: { mean: { fillGraph: true, strokeWidth: 1.25 } },
		stepPlot: true,
		includeZero: true,
		highlightCircleSize: 2,
		underlayCallback: (...where) => paintStatuses(row, ...where),
		highlightCallback: (event, time, near, i) => pointAt(track, Math.min(i, last)),
		unhighlightCallback: () => pointAt(track),
	});
	showReading(track);
}

// Only charts near the screen exist, so that hundreds of counters zoom as fast as ten.
function drawVisible() {
	for (const track of tracks) {
		const { top, bottom } = track.element.getBoundingClientRect();
		const isNear = !track.element.hidden && bottom > -innerHeight && top < 2 * innerHeight;

		if (isNear && !track.graph) {
			draw(track);
		} else if (!isNear && track.graph) {
			track.graph.destroy();
			track.graph = null;
		}
	}
}

function showTimeline() {
	const rank = row => row.isMetric ? (row.finding ? 0 : 2) : 1;
	const rows = data.rows.filter(row => (row.high ?? row.mean).some(level => level !== null));
	const statuses = new Set(rows.flatMap(row => [...new Set(row.statuses)]));
	const perPoint = data.chartedSamples / (edges.length - 1);

	for (const row of rows.sort((a, b) => rank(a) - rank(b))) {
		const reading = make('div', 'reading');
		const plot = make('div', 'plot');
		const label = make('div', 'label', make('div', 'name', row.name), reading,
				   make('div', 'hint', row.description));

		label.title = row.description;
		tracks.push({ row, reading, plot, element: make('div', 'track', label, plot) });
		showReading(tracks.at(-1));
	}
	byId('charts').append(...tracks.map(track => track.element));
	byId('charts').closest('section').hidden = !tracks.length;
	statuses.delete('0');
	byId('key').append(...[...statuses].sort().map(code => statusTag(data.statusNames[code])));
	if (perPoint >= 1.5)
		byId('detail').append(
			`A point is the mean of about ${Math.round(perPoint)} samples, and the ` +
			'faint lines are the least and the greatest of them. For every sample of a ' +
			'shorter time, give xpmu report --from and --to.');
	showWindow();
	drawVisible();
}

showRun();
showFindings();
showTables();
showTimeline();

addEventListener('scroll', drawVisible);
addEventListener('resize', drawVisible);
byId('reset').addEventListener('click', () => zoom(whole));
byId('filter').addEventListener('input', ({ target }) => {
	for (const { row, element } of tracks)
		element.hidden = !row.name.toLowerCase().includes(target.value.toLowerCase());
	drawVisible();
});
matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => {
	for (const { row, graph } of tracks)
		graph?.updateOptions(coloursOf(row));
});
