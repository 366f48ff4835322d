import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { CheckResult } from '../messages.ts';
import type { PassResult } from '../write/reconciler.ts';

export class Metrics {
  readonly registry = new Registry();
  readonly #leader = new Gauge(this.#about('leader', 'Whether this replica holds the Lease.'));
  readonly #passes = new Counter(this.#about('reconciles_total', 'Passes over all Placements.', 'outcome'));
  readonly #passSeconds = new Histogram(this.#about('reconcile_duration_seconds', 'How long a pass takes.'));
  readonly #writes = new Counter(this.#about('writes_total', 'Changes to nodes and workloads.', 'kind'));
  readonly #lists = new Counter(
    this.#about('lists_total', 'Full lists: the first, then one for each expired watch.', 'resource'),
  );
  readonly #ready = new Gauge(
    this.#about('placement_ready', 'Whether a Placement is fully applied.', 'placement', 'reason'),
  );
  readonly #findings = new Gauge(this.#about('findings', 'Findings of the last periodic check.', 'rule', 'severity'));
  readonly #holds = new Gauge(
    this.#about('requirement_holds', 'Whether a Requirement is proved to hold.', 'requirement', 'verdict'),
  );
  readonly #checked = new Gauge(
    this.#about(
      'check_timestamp_seconds',
      'When the last periodic check ended, and whether it saw everything.',
      'coverage',
    ),
  );
  readonly #admissions = new Histogram({
    ...this.#about('webhook_duration_seconds', 'How long the webhook takes to answer.', 'outcome'),
    buckets: [0.001, 0.005, 0.025, 0.1, 0.5, 2],
  });

  constructor() {
    collectDefaultMetrics({ register: this.registry });
  }

  /** Only the leader reports on the cluster, so that a sum over the replicas is right. */
  leading(leading: boolean): void {
    this.#leader.set(Number(leading));
    if (!leading) for (const gauge of [this.#ready, this.#findings, this.#holds, this.#checked]) gauge.reset();
  }

  passed({ outcome, written, reasons }: PassResult, seconds: number): void {
    this.#passes.inc({ outcome });
    this.#passSeconds.observe(seconds);
    for (const kind of written) this.#writes.inc({ kind });
    this.#ready.reset();
    for (const [placement, reason] of reasons) this.#ready.set({ placement, reason }, Number(reason === 'Applied'));
  }

  listed(resource: string): void {
    this.#lists.inc({ resource });
  }

  checked({ findings, requirements, complete }: CheckResult): void {
    for (const gauge of [this.#findings, this.#holds, this.#checked]) gauge.reset();
    for (const { name, verdict } of requirements)
      this.#holds.set({ requirement: name, verdict }, Number(verdict === 'holds'));
    for (const { count, ...labels } of findings) this.#findings.set(labels, count);
    this.#checked.setToCurrentTime({ coverage: complete ? 'complete' : 'partial' });
  }

  admitted(outcome: string, seconds: number): void {
    this.#admissions.observe({ outcome }, seconds);
  }

  #about(
    name: string,
    help: string,
    ...labelNames: string[]
  ): { name: string; help: string; labelNames: string[]; registers: Registry[] } {
    return { name: `stowage_${name}`, help, labelNames, registers: [this.registry] };
  }
}
