# SPDX-License-Identifier: GPL-2.0-or-later
test_amdgpu_LIBS += -Wl,--wrap=read
test_sensors_LIBS += -Wl,--wrap=read
test_capture_faults_LIBS += -Wl,--wrap=posix_fallocate
