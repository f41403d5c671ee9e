// SPDX-License-Identifier: GPL-2.0-or-later
// What the pages of profiles share. Text from the capture only ever becomes a text node, a title or
// an escaped part of a link.
'use strict';

const byId = id => document.getElementById(id);
const data = JSON.parse(byId('data').textContent);
const { functions, threads } = data;
const PAGE_ROWS = 100;

functions?.file.forEach((file, i, files) => files[i] = file === '\t' ? files[i - 1] : file);

function make(tag, properties, ...children) {
	const element = Object.assign(document.createElement(tag),
				      typeof properties === 'string' ? { className: properties } : properties);

	element.append(...children.filter(child => child || child === 0));
	return element;
}

const wholeNumbers = new Intl.NumberFormat('en', { maximumFractionDigits: 0 });
const count = number => wholeNumbers.format(number);
const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? '' : 's'}`;
const real = number => number >= 1000 ? count(number) : String(Number(number.toPrecision(3)));
const baseName = path => path.slice(path.lastIndexOf('/') + 1);
const indices = length => Array.from({ length }, (_, i) => i);
const hint = (...children) => make('p', 'hint', ...children);
const threadName = index => `${threads[index].name} (${threads[index].tid})`;
const percentOf = (ns, wholeNs) => wholeNs ? 100 * ns / wholeNs : null;

function time(ns, digits = 3) {
	const step = [999.5, 999.5e3, 999.5e6].filter(limit => ns >= limit).length;
	const number = ns / 1000 ** step;

	return `${step && number < 999 ? number.toPrecision(digits) : Math.round(number)} ${['ns', 'µs', 'ms', 's'][step]}`;
}

function share(percent) {
	const bar = make('span', 'share', percent.toFixed(1) + '%');

	bar.style.setProperty('--share', percent + '%');
	return bar;
}

function hueOf(name) {
	let hash = 7;

	for (let i = 0; i < Math.min(name.length, 200); i++)
		hash = Math.imul(hash ^ name.charCodeAt(i), 16777619) >>> 0;
	return hash % 360;
}

// Whether a name contains the filter's text, as it is or with * and ? as in a glob.
function nameFilter() {
	const text = byId('filter').value.toLowerCase();
	const pieces = text.split('*').map(piece =>
		new RegExp(piece.replace(/[^\w?]/g, '\\$&').replaceAll('?', '.'), 'gi'));

	return name => {
		let from = 0;

		return !text || pieces.every(piece => {
			piece.lastIndex = from;
			return piece.test(name) && (from = piece.lastIndex) >= 0;
		});
	};
}

const EDITORS = {
	'the browser': (path, line) => `file://${path}#${line}`,
	'VS Code': (path, line) => `vscode://file${path}:${line}`,
	'a JetBrains IDE': (path, line) => `idea://open?file=${path}&line=${line}`,
};

function sourceLink(file, line) {
	const path = file.split('/').map(encodeURIComponent).join('/');
	const text = `${baseName(file)}:${line}`;

	if (!/^\/[^/]/.test(file))
		return file && make('span', { title: file }, text);
	return make('a', { href: EDITORS[byId('editor').value](path, line), title: file }, text);
}

const sourceOf = index => sourceLink(functions.file[index], functions.line[index]);
const quote = word => /^[\w+=.,/:@%-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
const patternOf = index => quote(functions.pattern[index] || functions.name[index]);

function drillCommand(command, index, slowerThanNs) {
	return `xpmu ${command} -o ${command}.xpmu${data.options} ${slowerThanNs ? `--slower-than ${slowerThanNs}ns ` : ''}` +
		`${patternOf(index)} ${data.command ? '-- ' + data.command : '-p ' + data.pid}`;
}

function copyButton(label, text) {
	const button = make('button', { title: text }, label);

	button.onclick = async event => {
		event.stopPropagation();
		try {
			await navigator.clipboard.writeText(text);
		} catch {
			return prompt('Copy this command:', text);
		}
		button.textContent = 'copied';
		setTimeout(() => button.textContent = label, 1000);
	};
	return button;
}

const commandLine = text => make('div', 'command', make('code', '', text), copyButton('Copy', text));
const drillButtons = index =>
	make('span', '', ...['callgraph', 'itrace'].map(name => copyButton(name, drillCommand(name, index))));

// A column has a title, a value for each row, and maybe a way to show that, a class and a way to
// sort by it. Only a page of rows becomes elements at a time, since there can be a million.
function makeTable(columns, rows, { pageRows = PAGE_ROWS, classOf = () => '' } = {}) {
	const body = make('tbody', '');
	const more = make('button', 'more');
	const headings = columns.map(column => {
		const heading = make('th', column.className === 'number' ? 'number' : '', column.title);

		if (column.sort) {
			Object.assign(heading, { tabIndex: 0, onclick: column.sort, ariaSort: column.order });
			heading.onkeydown = event => event.key === 'Enter' && column.sort();
		}
		return heading;
	});

	function cell({ value, show = shown => shown, className = '' }, row) {
		const content = value(row);

		return make('td', className, content === null ? make('span', 'dim', 'n/a') : show(content, row));
	}

	more.onclick = () => {
		const shown = body.rows.length;

		body.append(...rows.slice(shown, shown + (shown ? 5 * PAGE_ROWS : pageRows)).map(row =>
			make('tr', classOf(row), ...columns.map(column => cell(column, row)))));
		more.textContent = `Show more of the other ${count(rows.length - body.rows.length)}`;
		more.hidden = body.rows.length === rows.length;
	};
	more.onclick();
	return make('div', 'panel', make('table', '', make('thead', '', make('tr', '', ...headings)), body), more);
}

const numberColumn = (title, value, show) => ({ title, value, show, className: 'number' });

function showRun(...facts) {
	const title = data.command || `Attached to ${data.target}`;
	const sum = key => data.modules.reduce((total, module) => total + module[key], 0);
	const costs = data.counters.filter(counter => counter.isCounted).map(counter =>
		`, ${counter.hookCost} ${counter.name}${counter.userOnly ? ' (user only)' : ''}`);

	document.title = `${title} – xpmu`;
	byId('command').append(title);
	byId('run').append([
		...facts,
		`${count(sum('hooked'))} of ${count(sum('functions'))} functions hooked`,
		`the hooks' ${(data.hookCostPs / 1000).toFixed(1)} ns${costs.join('')} a call subtracted`,
		data.exitStatus && `exit status ${data.exitStatus}`,
		`Linux ${data.kernel}, ${data.architecture}, ${data.cpus} CPUs`,
		data.started,
	].filter(Boolean).join(' · '));
	byId('notices').append(...data.notices.map(text => make('p', 'notice', text)));
	byId('editor').append(...Object.keys(EDITORS).map(name => new Option(name)));
}
