// SPDX-License-Identifier: GPL-2.0-or-later
// The tabs of a function summary, other than the table.

const FRAME_HEIGHT = 21;
const SHOWN_THREADS = 50;

const nameColumn = (title, value) => ({ title, value, show: functionLink, className: 'wide' });
const timeColumn = (title, value) => numberColumn(title, value, ns => time(ns));

function threadCard(index, rows) {
	const { top } = data, thread = threads[index];

	return make('div', 'thread panel',
		make('p', '', make('strong', '', threadName(index)), make('span', 'dim',
			` · process ${thread.pid}, ${thread.process} · affinity ${thread.affinity || 'unknown'} · ` +
			(rows.length ? `${counted(thread.calls, 'call')} in ${time(thread.timeNs)}` : 'ran no hooked function'))),
		rows.length ? makeTable([
			nameColumn('Function', row => top.function[row]),
			timeColumn('Exclusive', row => top.exclusive_ns[row]),
			numberColumn('Exclusive %', row => percentOf(top.exclusive_ns[row], thread.timeNs), share),
			timeColumn('Inclusive', row => top.inclusive_ns[row]),
			numberColumn('Calls', row => top.calls[row], count),
			{ title: 'Source', value: row => top.function[row], show: sourceOf },
			{ title: 'Commands', value: row => top.function[row], show: drillButtons },
		], rows).firstChild : '');
}

function suggestions() {
	const { suggested } = data;

	return suggested.function.length ? [
		make('h2', '', 'Worth excluding'),
		hint('These are called often, and take little longer than their hooks. Without them, a capture disturbs the program less.'),
		makeTable([
			nameColumn('Function', row => suggested.function[row]),
			numberColumn('Calls', row => suggested.calls[row], count),
			timeColumn('Mean', row => suggested.inclusive_ns[row] / suggested.calls[row]),
			timeColumn('Spent in hooks', row => suggested.calls[row] * data.hookCostPs / 1000),
		], indices(suggested.function.length), { pageRows: 5 }),
		commandLine(`xpmu exclude add ${suggested.function.map(patternOf).join(' ')}`),
	] : [];
}

// In the order of the top rows, each with its own.
function listThreads() {
	const rows = new Map();

	data.top.thread.forEach((thread, row) => rows.set(thread, [...rows.get(thread) ?? [], row]));
	threads.forEach((thread, index) => thread.hasRun || byId('hide-idle').checked || rows.set(index, []));
	return [...rows];
}

function showSummary(limit = SHOWN_THREADS) {
	const listed = listThreads().filter(([index]) => chosenThread() < 0 || index === chosenThread());

	byId('summary').replaceChildren(
		...listed.slice(0, limit).map(([index, rows]) => threadCard(index, rows)),
		listed.length > limit ? make('button', { onclick: () => showSummary(4 * limit) }, 'Show more threads') : '',
		listed.length ? '' : hint('No hooked function ran.'), ...suggestions());
}

// Frames come depth first, so each starts where its caller does, or where its last sibling ends.
function placeFrames(flame) {
	const next = [0];

	return flame.frames.map(([index, depth, inclusive, exclusive, isEstimated]) => {
		const start = next[depth];

		next[depth] += inclusive;
		next[depth + 1] = start;
		return { index, depth, start, inclusive, exclusive, isEstimated };
	});
}

function showFlame(zoom) {
	const thread = chosenThread(), flame = data.flames[thread], fits = nameFilter();

	if (!flame) {
		byId('flame').replaceChildren(hint('The page has the flame graphs of the busiest threads. For this one:'),
			commandLine(`xpmu report --flame --thread ${threads[thread].tid} ${quote(data.path)}`));
		return;
	}
	const frames = placeFrames(flame), graph = make('div', 'frames');
	const { start, inclusive: width, depth: zoomDepth } = zoom ?? { start: 0, depth: 0,
		inclusive: frames.reduce((sum, frame) => frame.depth ? sum : sum + frame.inclusive, 0) };
	let height = 0;

	for (const frame of frames) {
		const left = Math.max((frame.start - start) / width, 0), name = functions.name[frame.index];
		const right = Math.min((frame.start + frame.inclusive - start) / width, 1);

		if (!(right - left > 0.001))
			continue;
		const link = Object.assign(functionLink(frame.index), {
			className: (frame.isEstimated ? 'estimated' : '') + (frame.depth < zoomDepth || !fits(name) ? ' faded' : ''),
			title: `${name}\n${time(frame.inclusive)} (${percentOf(frame.inclusive, timeOfThread(thread))?.toFixed(2)}%), ` +
			       `${time(frame.exclusive)} exclusive${frame.isEstimated ? '; estimated' : ''}`,
			onclick: () => setTimeout(showFlame, 0, frame),
		});

		link.style.cssText = `left:${100 * left}%;width:${100 * (right - left)}%;` +
				     `top:${FRAME_HEIGHT * frame.depth}px;--hue:${hueOf(name)}`;
		graph.append(link);
		height = Math.max(height, FRAME_HEIGHT * (frame.depth + 1));
	}
	graph.style.height = `${height}px`;
	byId('flame').replaceChildren(
		make('div', 'controls', make('button', { disabled: !zoom, onclick: () => showFlame() }, 'Reset zoom'),
		     make('span', 'hint', 'Click a frame to zoom. Callees are below their caller.')),
		graph,
		hint('Hatched frames are estimated: the capture has callers, not whole stacks, so below a function with several ' +
		     'callers its time is shared out in proportion. A recursive function appears once on a path. ' +
		     `Frames under ${flame.minPercent}% are left out.`));
}

function hostList(row) {
	const list = make('details', '', make('summary', '', counted(row.hosts.length, 'function')));

	list.ontoggle = () => list.children.length > 1 || list.append(makeTable([
		nameColumn('Function', host => host[0]),
		numberColumn('Sites', host => host[1], count),
		numberColumn('Calls', host => host[2], count),
	], row.hosts, { pageRows: 10 }));
	return list;
}

function showInlined() {
	const fits = nameFilter();

	byId('inlined').replaceChildren(
		hint(data.inlined.length ? 'Inlined code is ranked, not measured, over all threads. Its weight is its sites times the ' +
			'calls of the functions that hold them. It runs so many times if each call passes each of its sites once.' :
			'The capture has no inlined functions. They are known from debug information, which -g adds.'),
		makeTable([
			{ title: 'Inlined function', value: row => row.name, className: 'wide',
			  show: name => make('span', { className: 'function', title: name }, name) },
			numberColumn('Weight', row => row.weight, count),
			numberColumn('Sites', row => row.sites, count),
			numberColumn('Runs', row => row.runs, count),
			{ title: 'Source', value: row => sourceLink(row.file, row.line) },
			{ title: 'Inlined into', value: hostList },
		], data.inlined.filter(row => fits(row.name))));
}

function showCoverage() {
	const fits = nameFilter();
	const skipped = indices(functions.count).filter(index => functions.skipped[index] && fits(functions.name[index]));

	byId('coverage').replaceChildren(
		makeTable([
			{ title: 'Module', value: module => module.path, className: 'wide' },
			numberColumn('Functions', module => module.functions, count),
			numberColumn('Hooked', module => percentOf(module.hooked, module.functions), share),
			{ title: 'Functions from', value: module => module.source },
			{ title: 'Build id', value: module => module.buildId },
		], data.modules),
		make('h2', '', `${counted(skipped.length, 'function')} not hooked`),
		hint("Their time counts as their callers' own."),
		makeTable([
			nameColumn('Function', index => index),
			{ title: 'Module', value: index => baseName(data.modules[functions.module[index]].path) },
			{ title: 'Reason', value: index => functions.skipped[index] },
		], skipped));
}

const TABS = { summary: showSummary, table: showTable, flame: showFlame, inlined: showInlined, coverage: showCoverage };
let shownTab;

function showTab() {
	shownTab = currentTab();
	for (const button of byId('tabs').children) {
		button.ariaPressed = button.value === shownTab;
		byId(button.value).hidden = button.value !== shownTab;
	}
	TABS[shownTab]();
}

function showAll() {
	showTab();
	showDetails();
}

function fillThreads() {
	const chosen = byId('thread').value;

	byId('thread').replaceChildren(new Option('All threads', -1));
	for (const [index] of listThreads())
		byId('thread').append(new Option(threadName(index), index, false, String(index) === chosen));
	showAll();
}

showRun(`${counted(threads.reduce((sum, thread) => sum + thread.calls, 0), 'call')} in ${time(data.elapsedNs)}`);
setUpTable();
for (const button of byId('tabs').children)
	button.onclick = () => location.hash = address(button.value, currentFunction());
onhashchange = () => shownTab === currentTab() ? showDetails() : showAll();
byId('filter').oninput = () => shownTab === 'summary' ? location.hash = address('table', currentFunction()) : showTab();
byId('thread').oninput = byId('editor').oninput = showAll;
byId('hide-idle').oninput = fillThreads;
fillThreads();
