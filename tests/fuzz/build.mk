# SPDX-License-Identifier: GPL-2.0-or-later
# For tests/host/fuzz.sh, which builds it. Only the engine is instrumented, to keep that quick.
FORMULA_FUZZER_SOURCES := tests/fuzz/formula.c $(addprefix userspace/metrics/, \
	arena.c bind.c compile.c devices.c evaluate.c formula.c library.c machine.c mali.c request.c \
	yaml.c)

$(OUT)/tests/fuzz/formula: $(FORMULA_FUZZER_SOURCES) $(wildcard userspace/metrics/*.h) \
		$(OUT)/assets/metric_catalogs.o $(OUT)/lib/libxpmu.a
	$(call quiet,FUZZ) $(CLANG) $(BASE_CFLAGS) -w -O0 -g -fsanitize=fuzzer,address,undefined \
		-fno-sanitize-recover=all -o $@ $(filter-out %.h,$^) $(LIB_LDLIBS) -lm
