// SPDX-License-Identifier: GPL-2.0-or-later
// Each thread's calls over time. Drawing takes a search for each pixel, however many calls there are.

const LANE_HEIGHT = 19, MAX_LANES = 100, SHORTEST_VIEW_NS = 20;
// A slice is the index of its first number in data.slices.
const [FUNCTION, THREAD, DEPTH, START, LENGTH, CPU, FLAGS, VALUES] = indices(8);
const { slices } = data, wholeView = [0, Math.max(data.spanNs, SHORTEST_VIEW_NS)];
const endOf = slice => slices[slice + START] + slices[slice + LENGTH];
const tracks = new Map();
let view = wholeView, drag = null;

// The first of a lane's slices that ends after this time.
function firstAfter(lane, ns, low = 0) {
	for (let high = lane.length; low < high;) {
		const middle = (low + high) >> 1;

		if (endOf(lane[middle]) > ns)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

function drawLane(pen, lane, top, width, fits) {
	const scale = width / (view[1] - view[0]);

	for (let i = firstAfter(lane, view[0]); i < lane.length && slices[lane[i] + START] < view[1];) {
		const name = functions.name[slices[lane[i] + FUNCTION]];
		const left = Math.max((slices[lane[i] + START] - view[0]) * scale, 0);
		const size = Math.max(Math.min((endOf(lane[i]) - view[0]) * scale, width) - left, 1);

		pen.fillStyle = fits(name) ? `hsl(${hueOf(name)} 62% 74%)` : '#8884';
		pen.fillRect(left, top, size > 3 ? size - 1 : size, LANE_HEIGHT - 1);
		if (size > 24) {
			pen.fillStyle = '#1b2230';
			pen.fillText(name.slice(0, (size - 6) / 7.3), left + 3, top + 13);
		}
		i = firstAfter(lane, view[0] + (left + size) / scale, i + 1);
	}
}

function drawTrack({ canvas, lanes, gapNs }, fits) {
	const width = canvas.clientWidth, height = LANE_HEIGHT * lanes.length, pen = canvas.getContext('2d');
	const x = ns => (ns - view[0]) * width / (view[1] - view[0]);

	Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
	pen.scale(devicePixelRatio, devicePixelRatio);
	pen.font = '12px ui-monospace, monospace';
	lanes.forEach((lane, depth) => drawLane(pen, lane, depth * LANE_HEIGHT, width, fits));
	pen.fillStyle = '#c23b4b44';
	pen.fillRect(0, 0, Math.min(Math.max(x(gapNs), 0), width), height);
	pen.fillStyle = '#2468d444';
	if (drag && !drag.pans)
		pen.fillRect(x(drag.fromNs), 0, x(drag.toNs) - x(drag.fromNs), height);
}

function drawRuler() {
	const length = view[1] - view[0], power = 10 ** Math.floor(Math.log10(length / 5));
	const step = power * [5, 2, 1].find(factor => factor * power <= length / 5);
	const digits = Math.min(Math.max(Math.floor(Math.log10(view[1] / step)) + 2, 3), 15), ticks = [];

	for (let ns = Math.ceil(view[0] / step) * step; ns < view[1] - step / 3; ns += step) {
		ticks.push(make('span', '', time(ns, digits)));
		ticks.at(-1).style.left = `${100 * (ns - view[0]) / length}%`;
	}
	byId('ruler').replaceChildren(...ticks);
	byId('window').textContent = `${time(length)} of ${time(data.spanNs)}`;
}

function showView(from = view[0], to = view[1]) {
	const length = Math.min(Math.max(to - from, SHORTEST_VIEW_NS), wholeView[1]), fits = nameFilter();
	const start = Math.min(Math.max(from, 0), wholeView[1] - length);

	view = [start, start + length];
	byId('reset').disabled = length === wholeView[1];
	drawRuler();
	tracks.forEach(track => drawTrack(track, fits));
}

const zoomAround = (ns, factor) => showView(ns - (ns - view[0]) * factor, ns + (view[1] - ns) * factor);

function timeAt(event) {
	const box = tracks.values().next().value.canvas.getBoundingClientRect();

	return view[0] + (event.clientX - box.left) / box.width * (view[1] - view[0]);
}

function sliceAt({ canvas, lanes }, event) {
	const lane = lanes[Math.floor((event.clientY - canvas.getBoundingClientRect().top) / LANE_HEIGHT)] ?? [];
	const ns = timeAt(event), pixelNs = (view[1] - view[0]) / canvas.clientWidth;
	const slice = lane[firstAfter(lane, ns - pixelNs)];

	return slices[slice + START] <= ns + pixelNs ? slice : undefined;
}

function showTip(slice, event) {
	const tip = byId('tip');

	tip.hidden = slice === undefined;
	if (tip.hidden)
		return;
	tip.replaceChildren(make('div', 'function', functions.name[slices[slice + FUNCTION]]), [
		time(slices[slice + VALUES]),
		`${time(slices[slice + LENGTH])} with the hooks`,
		`CPU ${slices[slice + CPU]}`,
		...data.counters.map((counter, i) => counter.isCounted && `${count(slices[slice + VALUES + 1 + i])} ${counter.name}`),
		data.notes[slices[slice + FLAGS]],
	].filter(Boolean).join(' · '));
	tip.style.left = `${Math.max(Math.min(event.clientX + 12, innerWidth - 500), 0)}px`;
	tip.style.top = `${event.clientY + 16}px`;
}

function endDrag(event) {
	const ended = drag;

	drag = null;
	if (!ended || ended.pans)
		return;
	if (Math.abs(event.clientX - ended.x) > 3)
		showView(Math.min(ended.fromNs, ended.toNs), Math.max(ended.fromNs, ended.toNs));
	else if (ended.slice !== undefined)
		showView(slices[ended.slice + START], endOf(ended.slice));
}

function moveDrag(event) {
	if (!drag)
		return;
	drag.toNs = timeAt(event);
	showView(...view.map(ns => drag.pans ? ns + drag.fromNs - drag.toNs : ns));
}

function addTrack(thread) {
	const gapNs = data.gaps.find(gap => gap[0] === thread)?.[1] ?? 0;
	const track = { canvas: make('canvas', ''), lanes: [], gapNs };

	track.canvas.onmousemove = event => showTip(drag ? undefined : sliceAt(track, event), event);
	track.canvas.onmouseleave = () => showTip();
	track.canvas.onmousedown = event => drag = {
		x: event.clientX, fromNs: timeAt(event), toNs: timeAt(event), pans: event.shiftKey, slice: sliceAt(track, event),
	};
	byId('timeline').append(make('h3', '', threadName(thread),
				     gapNs ? make('span', 'tag missing', `calls of the first ${time(gapNs)} are missing`) : ''),
				track.canvas);
	tracks.set(thread, track);
}

function setUpTimeline(threadsInOrder) {
	let isTooDeep = false;

	threadsInOrder.forEach(addTrack);
	for (let slice = 0; slice < slices.length; slice += VALUES + 1 + data.counters.length) {
		if (slices[slice + DEPTH] < MAX_LANES)
			(tracks.get(slices[slice + THREAD]).lanes[slices[slice + DEPTH]] ??= []).push(slice);
		else
			isTooDeep = true;
	}
	tracks.forEach(track => track.canvas.style.height = `${LANE_HEIGHT * track.lanes.length}px`);
	byId('detail').append("The timeline is by the real clock, which includes the hooks; the tree's times are without them.",
		data.shortestNs ? ` It leaves out calls under ${time(data.shortestNs)}, which --perfetto has.` : '',
		isTooDeep ? ` It ends at a depth of ${MAX_LANES}; --perfetto goes on.` : '');

	byId('timeline').onwheel = event => {
		if (event.ctrlKey || event.metaKey) {
			event.preventDefault();
			zoomAround(timeAt(event), event.deltaY < 0 ? 0.8 : 1.25);
		}
	};
	onkeydown = event => {
		const middle = (view[0] + view[1]) / 2, step = (view[1] - view[0]) / 5;

		if (!event.target.matches('input, select') && !event.ctrlKey && !event.metaKey)
			({ w: () => zoomAround(middle, 0.7), s: () => zoomAround(middle, 1 / 0.7),
			   a: () => showView(view[0] - step, view[1] - step), d: () => showView(view[0] + step, view[1] + step) })[event.key]?.();
	};
	onmousemove = moveDrag;
	onmouseup = endDrag;
	onresize = byId('filter').oninput = () => showView();
	byId('reset').onclick = () => showView(...wholeView);
	showView();
}
