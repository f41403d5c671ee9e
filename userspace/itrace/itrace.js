// SPDX-License-Identifier: GPL-2.0-or-later
// Text from the capture only ever becomes a text node or a title.
'use strict';

const FIRST_ROWS = 12;
const PAGE_BYTES = 4096;
const { views } = data;
const totals = views.totals[0];

// Below half of each line, over enough lines to matter.
const isPoor = row => row.line_use !== null && row.line_use < 0.5 && row.line_loads >= 64;
const percent = part => (100 * part).toFixed(1) + '%';
const code = (text, title) => make('span', { className: 'function', title }, text);

const COLUMNS = {
	executions: numberColumn('Executions', row => row.executions, count),
	share: numberColumn('Share', row => 100 * row.share, share),
	bytes: numberColumn('Bytes', row => row.bytes, count),
	loads: numberColumn('Cache loads', row => row.line_loads, count),
	use: numberColumn('Cache-line use', row => row.line_use,
			  (use, row) => make('span', isPoor(row) ? 'poor' : '', percent(use))),
	stride: numberColumn('Stride', row => row.stride, count),
	held: numberColumn('Held', row => row.stride_share, percent),
	class: { title: 'Class', value: row => row.class, className: 'wide' },
	mnemonic: { title: 'Mnemonic', value: row => code(row.mnemonic, row.class), className: 'wide' },
	address: numberColumn('Address', row => code(row.address, '+' + row.offset)),
	instruction: { title: 'Instruction', value: row => code(row.instruction, '') },
	source: { title: 'Source', value: row => row.file ? sourceLink(row.file, row.line) : '' },
	function: { title: 'Function', value: row => code(row.function, row.module), className: 'wide' },
	rest: { title: '', value: () => '', className: 'wide' },
};

const tableOf = (rows, names, pageRows = FIRST_ROWS) =>
	makeTable(names.split(' ').map(name => COLUMNS[name]), rows, { pageRows });

function card(tone, figure, name, detail) {
	byId('findings').append(make('div', 'finding ' + tone,
		make('div', '', make('strong', '', figure), make('span', 'name', name)),
		make('p', 'dim', detail)));
}

function showCards() {
	const worst = views.memory.find(isPoor);
	const where = worst?.file ? `${baseName(worst.file)}:${worst.line}` : worst?.function;

	card('normal', count(totals.instructions), 'instructions', 'until ' + totals.ends_where);
	card('normal', count(totals.bytes), 'bytes touched',
	     `in ${counted(totals.reads, 'read')} and ${counted(totals.writes, 'write')}`);
	if (!totals.lines_touched)
		return;
	card('normal', count(totals.lines_touched), 'cache lines',
	     `${percent(totals.touched_use)} of their bytes are touched at some time`);
	card(isPoor(totals) ? 'warning' : 'normal', percent(totals.line_use), 'of a loaded line is used',
	     `over ${counted(totals.line_loads, 'load')}` + (worst ? '; see ' + where : '') +
	     (worst?.stride ? `, with a stride of ${count(worst.stride)} bytes` : ''));
}

// Pages that were not touched take no room, so that the stack and the heap both show.
function plot() {
	const accesses = data.accesses.filter(Boolean);
	const pageOf = address => Math.floor(address / PAGE_BYTES);
	const pages = [...new Set(accesses.map(([, address]) => pageOf(address)))].sort((a, b) => a - b);
	const rank = new Map(pages.map((page, index) => [page, index]));
	const canvas = byId('plot'), pen = canvas.getContext('2d');
	const style = getComputedStyle(document.body);
	const colours = ['--cpu', '--warning'].map(name => style.getPropertyValue(name));
	const dot = (accesses.length > 2000 ? 1.5 : 3) * devicePixelRatio, margin = 8 * devicePixelRatio;

	canvas.width = canvas.clientWidth * devicePixelRatio;
	canvas.height = canvas.clientHeight * devicePixelRatio;
	for (const [step, address, isWrite] of accesses) {
		const height = (rank.get(pageOf(address)) + address % PAGE_BYTES / PAGE_BYTES) / pages.length;

		pen.fillStyle = colours[isWrite];
		pen.fillRect(margin + step / totals.instructions * (canvas.width - 2 * margin),
			     margin + (1 - height) * (canvas.height - 2 * margin), dot, dot);
	}
}

function listing(rows, index) {
	const part = rows.reduce((sum, row) => sum + row.share, 0);
	const details = make('details', { open: !index },
			     make('summary', '', code(rows[0].function, rows[0].module), ' ',
				  make('span', 'dim', percent(part))));

	details.ontoggle = () => details.children.length > 1 ||
		details.append(tableOf(rows, 'executions share address instruction source rest', 500));
	return details;
}

function listings() {
	const byFunction = new Map();

	for (const row of views.instructions) {
		const key = row.module + ' ' + row.function;

		byFunction.has(key) ? byFunction.get(key).push(row) : byFunction.set(key, [row]);
	}
	return [...byFunction.values()].map(listing);
}

function showTables() {
	byId('mix').replaceChildren(tableOf(views.mix, 'executions share class', Infinity));
	byId('lines').replaceChildren(tableOf(views.lines, 'executions share loads use source function'));
	byId('memory').replaceChildren(
		tableOf(views.memory, 'loads use stride held executions bytes instruction source function'));
	byId('mnemonics').replaceChildren(tableOf(views.mnemonics, 'executions share mnemonic'));
	byId('functions').replaceChildren(tableOf(views.functions, 'executions share loads use function'));
	byId('listing').replaceChildren(...listings());
	if (views.instructions.length < data.nrInstructions)
		byId('listing').append(hint(`These are the first ${count(views.instructions.length)} of ` +
			`${count(data.nrInstructions)}. xpmu report --view instructions has all.`));
}

document.title = `${totals.function} – xpmu`;
byId('function').append(totals.function);
byId('run').append([data.command, 'thread ' + totals.thread, data.architecture, data.started].join(' · '));
for (const notice of data.notices.filter(Boolean))
	byId('notices').append(make('p', 'notice', notice[0].toUpperCase() + notice.slice(1)));
byId('sampling').append('Reads are blue and writes orange. Higher addresses are further up' +
	(data.oneIn > 1 ? `. One access in ${data.oneIn} is shown.` : '.'));
byId('model').append(`Loads and their use are from a model: an empty ${totals.cache_bytes / 1024} KiB ` +
	'cache with 64-byte lines. A line counts for the instruction that loads it.');
byId('editor').append(...Object.keys(EDITORS).map(name => new Option(name)));
byId('editor').onchange = showTables;

showCards();
showTables();
plot();
onresize = plot;
