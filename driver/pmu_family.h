/* SPDX-License-Identifier: GPL-2.0-only */
/* Counting for perf events. These stand behind the operations of &struct pmu. */
#ifndef XPMU_PMU_FAMILY_H
#define XPMU_PMU_FAMILY_H

struct perf_event;
struct pmu;
struct xpmu_counter;

int xpmu_family_open(struct perf_event *event, struct xpmu_counter *counter);
int xpmu_family_inherit(struct perf_event *event);
int xpmu_family_add(struct perf_event *event, int flags);
void xpmu_family_del(struct perf_event *event, int flags);
void xpmu_family_read(struct perf_event *event);
/* Reads those of a group's events that belong to @pmu, with few calls of the provider. */
void xpmu_family_read_group(struct perf_event *leader, const struct pmu *pmu);

#endif
