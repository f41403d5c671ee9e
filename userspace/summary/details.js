// SPDX-License-Identifier: GPL-2.0-or-later
// One function: its butterfly, its histogram and its commands.

const WING_ROWS = 6;
const BUCKETS_TO_A_DOUBLING = 4;

// The address says which tab and function are shown, so that the browser's Back works.
const address = (tab, index) => `#${tab}${index >= 0 ? '/' + index : ''}`;
const currentTab = () => location.hash.match(/^#(table|flame|inlined|coverage)/)?.[1] ?? 'summary';
const currentFunction = () => Number(location.hash.split('/')[1] ?? -1);

function functionLink(index) {
	if (index < 0)
		return make('span', 'dim', '(not hooked)');
	return make('a', { className: 'function', title: functions.name[index], href: address(currentTab(), index) },
		    functions.name[index]);
}

// Sums the chosen thread's edges that have the function at the end `near`, for each one at `far`.
function wing(index, near, far) {
	const { edges } = data, thread = chosenThread(), sums = new Map();

	for (let i = 0; i < edges.function.length; i++) {
		if (edges[near][i] !== index || (thread >= 0 && edges.thread[i] !== thread))
			continue;
		const sum = sums.get(edges[far][i]) ?? { index: edges[far][i], calls: 0, inclusive: 0, exclusive: 0 };

		sum.calls += edges.calls[i];
		sum.inclusive += edges.inclusive_ns[i];
		sum.exclusive += edges.exclusive_ns[i];
		sums.set(sum.index, sum);
	}
	return [...sums.values()].sort((a, b) => b.inclusive - a.inclusive);
}

function butterfly(index) {
	const wholeNs = timeOfThread(chosenThread());
	const part = (title, rows, className = '') => rows.length && makeTable([
		{ title, value: row => row.index, show: functionLink, className: 'wide' },
		numberColumn('Calls', row => row.calls, count),
		numberColumn('Inclusive', row => row.inclusive, ns => time(ns)),
		numberColumn('Incl. %', row => percentOf(row.inclusive, wholeNs), share),
		numberColumn('Excl. %', row => percentOf(row.exclusive, wholeNs), share),
	], rows, { pageRows: WING_ROWS, classOf: () => className }) || '';

	return make('div', { id: 'butterfly' }, part('Callers', wing(index, 'function', 'caller')),
		    part('This function', wing(index, 'function', 'function'), 'centre'),
		    part('Callees', wing(index, 'caller', 'function')));
}

function bucketsOf(index) {
	const { buckets } = data, thread = chosenThread(), sums = new Map();

	for (let i = buckets.function.indexOf(index); buckets.function[i] === index; i++) {
		const low = buckets.low[i];

		if (buckets.calls[i] && (thread < 0 || buckets.thread[i] === thread))
			sums.set(low, { low, high: low + buckets.width[i], calls: buckets.calls[i] + (sums.get(low)?.calls ?? 0) });
	}
	return [...sums.values()].sort((a, b) => a.low - b.low);
}

// Both axes are logarithmic, so that one slow call shows beside a million quick ones.
function histogram(index) {
	const buckets = bucketsOf(index), last = buckets.at(-1), chart = make('div', 'histogram');
	const command = make('div', { id: 'slow-command' });
	const tallest = Math.max(2, ...buckets.map(bucket => bucket.calls));
	const steps = (low, high) => BUCKETS_TO_A_DOUBLING * Math.log2((high + 4) / (low + 4));

	if (!last)
		return hint('No call both began and returned within the capture.');

	function chase(thresholdNs) {
		const slow = buckets.filter(bucket => bucket.low >= thresholdNs);

		buckets.forEach(bucket => bucket.bar.classList.toggle('slow', slow.includes(bucket)));
		command.replaceChildren(
			hint(`${counted(slow.reduce((sum, bucket) => sum + bucket.calls, 0), 'call')} took ${time(thresholdNs)} ` +
			     'or more; click a bar for another limit. To see what such a call does:'),
			commandLine(drillCommand('callgraph', index, thresholdNs)));
	}

	buckets.forEach((bucket, i) => {
		const bar = make('span', ''), gap = make('div', '');

		bar.style.height = `${10 + 90 * Math.log(bucket.calls) / Math.log(tallest)}%`;
		bucket.bar = make('button', {
			title: `${time(bucket.low)} to ${time(bucket.high)}: ${counted(bucket.calls, 'call')}`,
			onclick: () => chase(bucket.low),
		}, bar);
		bucket.bar.style.flexGrow = steps(bucket.low, bucket.high);
		gap.style.flexGrow = i && steps(buckets[i - 1].high, bucket.low);
		chart.append(...i && buckets[i - 1].high < bucket.low ? [gap] : [], bucket.bar);
	});
	chase(buckets.at(-2)?.high <= last.low / 2 ? Math.floor(last.low / 2) : last.low);
	return make('div', '', chart, make('div', 'axis hint', ...[0, 0.25, 0.5, 0.75, 1].map(part => make('span', '',
		time((buckets[0].low + 4) ** (1 - part) * (last.high + 4) ** part - 4)))), command);
}

function showDetails() {
	const index = currentFunction(), name = functions.name[index];

	byId('details').hidden = name === undefined;
	if (name === undefined)
		return;
	byId('details').replaceChildren(
		make('button', { onclick: () => location.hash = address(currentTab()), ariaLabel: 'Close' }, '×'),
		make('h2', '', name),
		make('p', 'dim', baseName(data.modules[functions.module[index]].path) + ' ', sourceOf(index)),
		functions.skipped[index] && make('p', 'notice', `Not hooked: ${functions.skipped[index]}`),
		butterfly(index),
		make('h3', '', 'How long its calls took'), histogram(index),
		make('h3', '', 'Commands'),
		commandLine(drillCommand('callgraph', index)),
		commandLine(drillCommand('itrace', index)),
		commandLine(`xpmu report --edit ${patternOf(index)} ${quote(data.path)}`),
		commandLine(`xpmu exclude add ${patternOf(index)}`));
}
