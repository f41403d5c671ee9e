// SPDX-License-Identifier: GPL-2.0-or-later
// The call tree.

const MAX_INDENT = 30, TREE_ROWS = 500;

const nodes = data.nodes.map(([index, thread, depth, calls, isHot, cpus, flags, ...values], i) => ({
	index, thread, depth, calls, isHot, cpus, flags,
	inclusive: values.slice(0, values.length / 2),
	exclusive: values.slice(values.length / 2),
	hasCallees: data.nodes[i + 1]?.[2] > depth,
	isOpen: isHot || values[0] >= threads[thread].timeNs / 4,
}));

function visibleNodes() {
	let closedAt = Infinity;

	return nodes.filter(node => {
		if (node.depth > closedAt)
			return false;
		closedAt = node.isOpen ? Infinity : node.depth;
		return true;
	});
}

function branch(node) {
	const name = functions.name[node.index];
	const fold = make('button', { className: 'fold', disabled: !node.hasCallees, ariaExpanded: node.isOpen, onclick: () => {
		node.isOpen = !node.isOpen;
		showTree(byId('tree').querySelector('tbody').rows.length);
	} }, node.hasCallees && (node.isOpen ? '▾' : '▸'));

	fold.style.marginLeft = `${14 * Math.min(node.depth, MAX_INDENT)}px`;
	return make('span', '', fold, node.depth > MAX_INDENT && make('span', 'dim', `[${node.depth}] `),
		    make('span', { className: 'function', title: name }, name), ' ',
		    data.notes[node.flags] && make('span', 'tag', data.notes[node.flags]));
}

function showTree(shownRows = 0) {
	const counters = data.counters.flatMap((counter, i) => ['inclusive', 'exclusive'].map(part =>
		numberColumn(`${counter.name}_${part}`, node => counter.isCounted ? node[part][i + 1] : null, count)));

	byId('tree').replaceChildren(makeTable([
		{ title: 'Function', value: branch, className: 'wide' },
		{ title: 'Thread', value: node => node.depth ? '' : threadName(node.thread) },
		numberColumn('Inclusive', node => time(node.inclusive[0])),
		numberColumn('Of its thread', node => percentOf(node.inclusive[0], threads[node.thread].timeNs), share),
		numberColumn('Exclusive', node => time(node.exclusive[0])),
		numberColumn('Calls', node => node.calls, count),
		{ title: 'CPUs', value: node => node.cpus },
		...counters,
		{ title: 'Source', value: node => sourceOf(node.index) },
		{ title: 'Commands', value: node => drillButtons(node.index) },
	], visibleNodes(), { pageRows: Math.max(shownRows, TREE_ROWS), classOf: node => node.isHot ? 'hot' : '' }));
}

showRun(counted(nodes.reduce((sum, node) => sum + node.calls, 0), 'call'));
byId('caught').append(make('strong', '', functions.name[nodes[0].index]), ` took ${time(nodes[0].inclusive[0])}`,
	data.slowerThanNs ? `: the first call over ${time(data.slowerThanNs)}, of ${count(data.seen)} seen` : '');
byId('editor').oninput = () => showTree();
setUpTimeline(new Set(nodes.map(node => node.thread)));
showTree();
