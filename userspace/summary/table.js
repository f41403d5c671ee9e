// SPDX-License-Identifier: GPL-2.0-or-later
// The function table.

const BY_THREAD = 1, BY_CPU = 2;
const totalNs = threads.reduce((sum, thread) => sum + thread.timeNs, 0);
const chosenThread = () => Number(byId('thread').value);
const timeOfThread = index => index < 0 ? totalNs : threads[index].timeNs;

const shownColumns = new Set(['Function', 'Thread', 'CPU', 'Calls', 'Exclusive', 'Exclusive %', 'Inclusive',
			      'Inclusive %', 'Mean', 'Max', 'Source', 'Commands',
			      ...data.moreColumns.filter(name => !name.endsWith('_inclusive'))]);
let sortedBy = 'Exclusive', descending = true;

// Each column's value sorts it, and takes a row's index in the table.
function tableColumns(by) {
	const { table } = data;
	const stored = (title, name, show) => numberColumn(title, row => table[name][row], show);
	const percent = (title, name) => numberColumn(title, row =>
		percentOf(table[name][row], timeOfThread(by & BY_THREAD ? table.thread[row] : -1)), share);
	const of = get => row => get(table.function[row]);
	const duration = ns => time(ns);

	return [
		{ title: 'Function', value: of(index => functions.name[index]), className: 'wide',
		  show: (_, row) => functionLink(table.function[row]) },
		by & BY_THREAD && { title: 'Thread', value: row => threadName(table.thread[row]) },
		by & BY_CPU && stored('CPU', 'cpu', String),
		stored('Calls', 'calls', count),
		stored('Exits', 'exits', count),
		stored('Abnormal exits', 'abnormal_exits', count),
		stored('Exclusive', 'exclusive_ns', duration),
		percent('Exclusive %', 'exclusive_ns'),
		stored('Inclusive', 'inclusive_ns', duration),
		percent('Inclusive %', 'inclusive_ns'),
		stored('Mean', 'mean_ns', duration),
		stored('Min', 'min_ns', duration),
		stored('Max', 'max_ns', duration),
		...data.moreColumns.map(name => stored(name, name, real)),
		{ title: 'Module', value: of(index => baseName(data.modules[functions.module[index]].path)) },
		{ title: 'Source', value: of(index => functions.file[index]), show: (_, row) => sourceOf(table.function[row]) },
		{ title: 'Commands', value: of(index => index), show: drillButtons },
	].filter(Boolean);
}

function sortRows(rows, column) {
	const values = [], direction = descending ? -1 : 1;

	for (const row of rows)
		values[row] = column.value(row);
	rows.sort((first, second) => {
		const a = values[first], b = values[second];

		return (a === null) - (b === null) || direction * ((a > b) - (a < b));
	});
}

function showTable() {
	const thread = chosenThread(), cpu = Number(byId('cpu').value), least = Number(byId('least').value);
	const grouping = Number(byId('by').value);
	const by = grouping | (thread < 0 ? 0 : BY_THREAD) | (cpu < 0 ? 0 : BY_CPU);
	const { table } = data, grouped = indices(data.groupings.length).filter(row => data.groupings[row] >> by & 1);
	const columns = tableColumns(by), named = title => columns.find(column => column.title === title);
	const fits = nameFilter(), inclusive = named('Inclusive %').value;
	const rows = grouped.filter(row =>
		(thread < 0 || table.thread[row] === thread) && (cpu < 0 || table.cpu[row] === cpu) &&
		inclusive(row) >= least && fits(functions.name[table.function[row]]));

	sortRows(rows, named(sortedBy) ?? named('Exclusive'));
	for (const column of columns.filter(({ title }) => title !== 'Commands')) {
		column.order = column.title !== sortedBy ? null : descending ? 'descending' : 'ascending';
		column.sort = () => {
			descending = column.title === sortedBy ? !descending : column.className === 'number';
			sortedBy = column.title;
			showTable();
		};
	}
	byId('rows').replaceChildren(
		makeTable(columns.filter(column => shownColumns.has(column.title)), rows),
		hint(`${count(rows.length)} of ${counted(grouped.length, 'row')}. Percentages are of the time ` +
		     `that ${by & BY_THREAD ? "the row's thread" : 'all threads'} spent in hooked functions, waits included.`));
}

function setUpTable() {
	const cpus = [...new Set(data.table.cpu)].filter(cpu => cpu >= 0).sort((a, b) => a - b);

	byId('cpu').append(new Option('All CPUs', -1), ...cpus.map(cpu => new Option(`CPU ${cpu}`, cpu)));
	byId('columns').append(...tableColumns(BY_THREAD | BY_CPU).slice(1).map(({ title }) =>
		make('label', '', make('input', {
			type: 'checkbox', checked: shownColumns.has(title), onchange: () => {
				shownColumns.delete(title) || shownColumns.add(title);
				showTable();
			},
		}), ' ' + title)));
	for (const id of ['by', 'cpu', 'least'])
		byId(id).oninput = showTable;
}
