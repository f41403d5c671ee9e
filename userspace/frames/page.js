// SPDX-License-Identifier: GPL-2.0-or-later
'use strict';

const $ = id => document.getElementById(id);
const data = JSON.parse($('data').textContent);
const CHANGES = ['unknown', 'same', 'faster', 'slower'];
const PAGE_ROWS = 200;

let frame, order, rowsShown;

function make(tag, className, ...children) {
	const element = document.createElement(tag);

	element.className = className;
	element.append(...children);
	return element;
}

const number = value => value === null ? 'n/a' :
	value.toLocaleString('en', { maximumFractionDigits: Math.abs(value) < 100 ? 2 : 0 });

function time(ns) {
	if (ns === null)
		return 'n/a';
	return ns >= 1e6 ? `${(ns / 1e6).toFixed(2)} ms` : `${(ns / 1e3).toFixed(1)} µs`;
}

function meter(share) {
	const bar = make('span', 'meter');

	bar.style.setProperty('--share', `${100 * Math.min(share, 1)}%`);
	return bar;
}

/* A title that starts with # is of a column of numbers. */
function fill(table, titles, rows) {
	const kinds = titles.map(title => title[0] === '#' ? 'number' : '');

	table.replaceChildren(
		make('tr', '', ...titles.map((title, i) => make('th', kinds[i], title.replace('#', '')))),
		...rows.map(row => make('tr', '', ...row.map((cell, i) => make('td', kinds[i], cell)))));
}

/* A @draw past the last is the whole frame. */
function cellOf(variant, draw) {
	const cell = frame.variants[variant].cells[draw];

	if (typeof cell === 'string')
		return { reason: cell, mean: null, percent: null };
	const [mean, deviation, percent, p, change] = cell;

	return { mean, deviation, percent, p, change: CHANGES[change] };
}

const wholeFrame = variant => cellOf(variant, frame.draws.length);

function showPicture(variant) {
	const { picture, checksum } = frame.variants[variant];
	const { name, meaning } = data.variants[variant];
	const likeness = checksum === frame.variants[0].checksum ?
		'The same pixels as the baseline' : 'Other pixels than the baseline';

	$('picture').hidden = !picture;
	if (picture)
		$('picture').src = `data:image/png;base64,${picture}`;
	$('picture').alt = `The frame under ${name}`;
	$('caption').replaceChildren(make('p', 'name', name), make('p', '', meaning),
		make('p', 'dim', !picture ? 'There is no picture' : variant ? likeness : ''));
	[...$('variants').rows].forEach((row, i) => row.classList.toggle('chosen', i === variant + 1));
}

function showVariants() {
	const cells = data.variants.map((_, i) => wholeFrame(i));
	const most = Math.max(...cells.map(cell => cell.percent));

	fill($('variants'), ['Variant', '#Mean', '#Deviation', '#Percent', '', ''],
	     cells.map((cell, i) => cell.reason ? [data.variants[i].name, `n/a: ${cell.reason}`] : [
		data.variants[i].name, time(cell.mean), time(cell.deviation),
		`${Math.round(cell.percent)}%`, meter(cell.percent / most),
		i ? make('span', 'tag', cell.change) : '']));
	cells.forEach((cell, i) => {
		const row = $('variants').rows[i + 1];

		row.className = cell.change || 'dim';
		row.tabIndex = 0;
		row.onclick = row.onfocus = () => showPicture(i);
		if (cell.reason)
			Object.assign(row.cells[1], { colSpan: 5, className: '' });
	});
	showPicture(0);
}

function heatCell(variant, draw) {
	const cell = cellOf(variant, draw);
	const element = make('td', `cell ${cell.change || ''}`,
			     cell.percent === null ? 'n/a' : Math.round(cell.percent));
	const strength = Math.min(Math.abs(Math.log2(cell.percent / 100)) / 2, 1);

	element.style.setProperty('--heat', `${18 + 42 * strength}%`);
	element.title = cell.reason || `${data.variants[variant].name}: ${time(cell.mean)} ± ` +
		`${time(cell.deviation)}, ${cell.change}${cell.p === null ? '' : `, p = ${cell.p}`}`;
	return element;
}

function drawRow(index, variants, most) {
	const draw = frame.draws[index], base = cellOf(0, index);
	const call = make('td', 'call', draw.hot ? make('span', 'tag', 'hot') : '',
			  draw.kind === 'draw' ? '' : make('span', 'tag same', draw.kind),
			  draw.label, make('span', draw.label ? 'dim' : '', ` ${draw.name}`));
	const row = make('tr', draw.hot ? 'hot' : '', make('td', 'number', index), call,
			 make('td', 'number', time(base.mean)), make('td', '', meter(base.mean / most)),
			 ...variants.map(variant => heatCell(variant, index)));

	call.title = [draw.label, `${draw.name}${draw.call ? `, call ${draw.call}` : ''}`,
		      `render pass ${draw.pass}`,
		      ...frame.counters.filter(counter => counter.draws.length).map(counter =>
			      `${counter.name}: ${number(counter.draws[index])} ${counter.unit}`)
	].filter(line => line).join('\n');
	return row;
}

/* @order is a variant, by whose saving the draws are sorted; 0 sorts by time, and -1 by number. */
function showDraws() {
	const variants = data.variants.map((_, i) => i).filter(i => i && !wholeFrame(i).reason);
	const times = frame.draws.map((_, i) => cellOf(0, i).mean);
	const weights = times.map((base, i) =>
		order < 0 ? -i : order ? base - (cellOf(order, i).mean ?? base) : base);
	const wanted = $('filter').value.toLowerCase();
	const draws = frame.draws.map((_, i) => i)
		.filter(i => `${frame.draws[i].label} ${frame.draws[i].name}`.toLowerCase().includes(wanted))
		.sort((a, b) => weights[b] - weights[a]);
	const most = times.reduce((a, b) => Math.max(a, b), 1);
	const title = (text, key, className) => {
		const element = make('th', `${className} ${key === order ? 'sorted' : ''}`,
				     make('span', '', text));

		element.onclick = () => { order = key; showDraws(); };
		return element;
	};

	$('draws').replaceChildren(
		make('tr', '', title('Draw', -1, 'number'), title('Label and call', -1, ''),
		     title('Time', 0, 'number'), title('', 0, ''),
		     ...variants.map(i => title(data.variants[i].name, i, 'upright'))),
		...draws.slice(0, rowsShown).map(i => drawRow(i, variants, most)));
	$('key').textContent = variants.length ? 'Percent of the baseline. Green is faster and red ' +
		'slower, beyond the noise. Click a title to sort.' : '';
	$('more').hidden = draws.length <= rowsShown;
	$('more').textContent = `Show more of the ${draws.length} draws`;
}

function showCounters(counters) {
	$('counting').hidden = !counters.length;
	fill($('counters'), ['Counter', '#Value', 'Unit', 'Source', 'Status'], counters.map(each =>
		[each.name, number(each.total), each.unit, each.source,
		 each.status + (each.simulated ? ', simulated' : '')]));
}

function showFrame(index) {
	frame = data.frames[index];
	order = 0;
	rowsShown = PAGE_ROWS;
	$('facts').textContent = `${frame.draws.length} draws, timed by the ${frame.clock} clock; ` +
		(data.live ? `the slowest ${data.frames.length} of ${data.measured} frames whose draws were timed` :
			`${data.repeats} repeats from ${frame.passCount} passes`);
	$('verdict').hidden = $('experiments').hidden = Boolean(data.live);
	$('sentence').textContent = frame.sentence;
	$('advice').textContent = frame.advice;
	$('shares').replaceChildren(...frame.shares.flatMap((share, i) => share >= 0.005 ?
		make('span', '', `${data.rules[i]} ${Math.round(100 * share)}%`, meter(share)) : []));
	$('notes').replaceChildren(...frame.notes.slice(1).map(note => make('li', '', note)));
	$('heading').textContent = frame.estimated ? 'Draws (estimated)' : 'Draws';
	showVariants();
	showDraws();
	fill($('passes'), ['Render pass', 'Draws', '#Time', '', 'First label'], frame.passes.map(pass =>
		[pass.number, `${pass.first}–${pass.last}`, time(pass.time),
		 pass.estimated ? 'estimated' : '', frame.draws[pass.first].label]));
	showCounters([...frame.counters, ...data.counters]);
}

function chartOf(stream, reading) {
	const svg = (tag, attributes) => {
		const element = document.createElementNS('http://www.w3.org/2000/svg', tag);

		Object.entries(attributes).forEach(pair => element.setAttribute(...pair));
		return element;
	};
	/* One long load would flatten all the rest. */
	const top = Math.min(stream.percentiles.at(-1)[1], 3 * stream.percentiles.at(-3)[1]) * 1.05;
	const points = which => stream.columns.map((column, x) =>
		`${x},${100 - 100 * Math.min(column[which] / top, 1)}`);
	const chart = svg('svg', { viewBox: `0 0 ${Math.max(stream.columns.length - 1, 1)} 100`,
				   preserveAspectRatio: 'none' });
	const rest = `Frames ${stream.first} to ${stream.first + stream.count - 1}, from 0 to ${time(top)}`;

	chart.append(svg('path', { class: 'spread', d: `M${[...points(2), ...points(0).reverse()].join('L')}Z` }),
		     svg('path', { class: 'mean', d: `M${points(1).join('L')}` }));
	chart.onpointermove = event => {
		const box = chart.getBoundingClientRect();
		const x = Math.round((event.clientX - box.left) / box.width * (stream.columns.length - 1));
		const [least, mean, most] = stream.columns[x] ?? stream.columns[0];

		reading.textContent = `Frame ${stream.first + x * stream.step}: ${time(mean)}` +
			(stream.step > 1 ? `; these ${stream.step} range from ${time(least)} to ${time(most)}` : '');
	};
	(chart.onpointerleave = () => { reading.textContent = rest; })();
	return chart;
}

function showPace(stream) {
	const reading = make('p', 'hint');
	const figures = [['frames a second', number(1e9 / stream.mean)], ['mean', time(stream.mean)],
			 ...stream.percentiles.map(([rank, ns]) => [rank < 100 ? `${rank}%` : 'longest', time(ns)]),
			 ['CPU time of its thread', time(stream.cpu)]];

	$('paces').append(make('h2', '', `Frame times of ${stream.program} (${stream.pid})`),
		make('div', 'panel pace',
		     make('div', 'figures', ...figures.map(([name, value]) =>
			     make('span', '', make('strong', '', value), make('span', 'dim', name)))),
		     chartOf(stream, reading), reading));
}

document.title = $('title').textContent = data.title;
$('run').textContent = [...new Set(data.streams.map(each => `${each.model}, ${each.version}, ${each.api}`)),
			data.started, data.host].join(' · ');
$('notices').append(...[data.failure && `The capture is incomplete: ${data.failure}`,
			data.live && data.variants[0].name !== 'baseline' && `The override was ${data.variants[0].name}.`,
			data.limit && `Only these draws were changed: ${data.limit}`, ...data.notes]
	.filter(text => text).map(text => make('p', 'notice', text)));
data.streams.filter(stream => stream.count).forEach(showPace);
$('frames').append(...data.frames.map(each =>
	new Option(`${each.number}: ${time(Number(each.variants[0].cells.at(-1)[0]) || null)}`)));
$('frames').onchange = () => showFrame($('frames').selectedIndex);
$('filter').oninput = showDraws;
$('more').onclick = () => { rowsShown *= 3; showDraws(); };
$('frame').hidden = !data.frames.length;
if (data.frames.length)
	showFrame(0);
else
	showCounters(data.counters);
