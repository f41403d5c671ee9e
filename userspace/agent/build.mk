# SPDX-License-Identifier: GPL-2.0-or-later
CLI_ASSETS += agent
agent_FILES := $(OUT)/agent/agent.bin
