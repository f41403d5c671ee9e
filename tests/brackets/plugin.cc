// SPDX-License-Identifier: GPL-2.0-or-later
/* A library for `bracketed plugin`, in which every third call is left by an exception. */

namespace game {

__attribute__((noipa)) int may_throw(int number)
{
	if (number % 3 == 0)
		throw number;
	return number;
}

}

extern "C" __attribute__((noipa)) int plugin_step(int number)
{
	try {
		return game::may_throw(number) + 1;
	} catch (int) {
		return -1;
	}
}
