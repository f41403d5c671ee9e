// SPDX-License-Identifier: GPL-2.0-or-later
// Appended to a report of frames, this uses it, and leaves what it saw in the document.
'use strict';

addEventListener('load', () => {
	const seen = { errors: window.errors };
	const column = index => [...$('draws').rows].slice(1).map(row => row.cells[index].textContent);

	seen.markup = document.querySelectorAll('b, img:not(#picture)').length;
	seen.pace = $('paces').querySelector('.hint')?.textContent;
	seen.sentence = $('sentence').textContent;
	seen.first = [...$('draws').rows[1].cells].map(cell => cell.textContent);
	seen.marked = $('draws').rows[1].querySelectorAll('.faster').length;
	seen.rows = column(0).length;
	$('more').click();
	seen.allRows = column(0).length;
	$('filter').value = 'SCRIPT';
	$('filter').dispatchEvent(new Event('input'));
	seen.filtered = column(1);
	if (!data.live) {
		const before = $('picture').src;

		seen.width = $('picture').naturalWidth;
		$('variants').rows[2].click();
		seen.picture = [$('picture').src !== before, $('caption').lastChild.textContent];
	}
	document.body.replaceChildren(make('pre', '', encodeURIComponent(JSON.stringify(seen))));
});
