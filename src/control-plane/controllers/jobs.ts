import { groupBy, memo } from '../../model/collections.ts';
import { controllerOf, type Documents, refKey, refOf } from '../../model/document.ts';
import { backoffLimitOf, disruptionAction, replacesOnceFailed } from '../../model/job.ts';
import type { CronJobSpec, JobObject, JobSpec } from '../../model/job.ts';
import type { Journal } from '../../model/journal.ts';
import type { Pod, Template, Workload } from '../../model/pod.ts';
import { labelOf } from '../../model/selector.ts';
import { isFinishedJob } from './owners.ts';

/** One Job. A CronJob can have several at a time. */
export interface Job {
  readonly workload: Workload;
  readonly spec: JobSpec;
  /** How many more of its pods may be disrupted before it fails. */
  readonly tolerates: number;
  /** Why the next one fails it. */
  readonly reason: string;
  /** Whether only that pod's index fails, so that its other pods run on. */
  readonly byIndex: boolean;
}

function toleranceOf(spec: JobSpec, failed: number): Omit<Job, 'workload' | 'spec'> {
  const action = disruptionAction(spec);
  if (action === 'Ignore') return { tolerates: Infinity, reason: '', byIndex: false };
  if (action !== 'Count')
    return { tolerates: 0, reason: `its podFailurePolicy says ${action}`, byIndex: action === 'FailIndex' };
  const limit = backoffLimitOf(spec);
  if (spec.backoffLimitPerIndex === 0 && limit > failed)
    return { tolerates: 0, reason: 'its backoffLimitPerIndex is 0', byIndex: true };
  const reason = `its backoffLimit is ${limit}${failed > 0 ? `, with ${failed} failed already` : ''}`;
  return { tolerates: Math.max(0, limit - failed), reason, byIndex: false };
}

function templatedJob({ document }: Workload): NonNullable<CronJobSpec['jobTemplate']>['spec'] {
  return (document?.object.spec as CronJobSpec | undefined)?.jobTemplate?.spec;
}

/** The Job controller's count of failed pods. */
export class Jobs {
  /** The pod that failed each Job, in the order in which they failed. */
  readonly failed = new Map<Job, Pod>();
  readonly #journal: Journal;
  /** Each Job under its own key, and under that of its CronJob. */
  readonly #objects: Map<string, JobObject[]>;
  readonly #jobs = new Map<object, Job>();
  readonly #byTemplate = new Map<Template, Job | undefined>();
  readonly #disrupted = new Map<Job, number>();

  constructor(journal: Journal, documents: Documents) {
    this.#journal = journal;
    const running = documents
      .of<JobObject>('Job', 'batch')
      .flatMap(({ object }) => (isFinishedJob(object) ? [] : object));
    this.#objects = groupBy(running, (object) => {
      const owner = controllerOf(object);
      return refKey(
        owner?.kind === 'CronJob' ? { ...refOf(object), kind: owner.kind, name: owner.name } : refOf(object),
      );
    });
    for (const object of running) memo(this.#objects, refKey(refOf(object)), () => [object]);
  }

  /** Undefined for any other pod, and for one whose Job is not in the input. */
  of({ template }: Pick<Pod, 'template'>): Job | undefined {
    if (!template.workload.controller.runsToCompletion) return undefined;
    return memo(this.#byTemplate, template, () => this.#find(template));
  }

  /** Whether the Job fails if these of its pods are disrupted. */
  wouldFail(job: Job, pods: number): boolean {
    return (this.#disrupted.get(job) ?? 0) + pods > job.tolerates;
  }

  waitsForEnd(pod: Pod): boolean {
    const job = this.of(pod);
    return job !== undefined && replacesOnceFailed(job.spec);
  }

  /** Counts a disrupted pod as failed, and says whether its Job goes on and replaces it. */
  survives(job: Job, pod: Pod): boolean {
    if (job.tolerates === Infinity) return true;
    const fails = this.wouldFail(job, 1);
    if (!fails) this.#journal.set(this.#disrupted, job, (this.#disrupted.get(job) ?? 0) + 1);
    else if (!this.failed.has(job)) this.#journal.set(this.failed, job, pod);
    return !fails;
  }

  hasFailed(workload: Workload): boolean {
    return [...this.failed.keys()].some((job) => job.workload === workload);
  }

  /** The counts, which the cluster's pods do not show. */
  key(): string {
    if (this.#disrupted.size + this.failed.size === 0) return '';
    return [...this.#jobs.values()]
      .flatMap((job, at) =>
        this.#disrupted.has(job) || this.failed.has(job)
          ? `${at}:${this.failed.has(job) || this.#disrupted.get(job)}`
          : [],
      )
      .join();
  }

  #find({ workload, labels }: Template): Job | undefined {
    const name = labelOf(labels, 'batch.kubernetes.io/job-name') ?? labelOf(labels, 'job-name');
    const own = this.#objects.get(refKey(workload.ref)) ?? [];
    const object = own.find(({ metadata }) => metadata.name === name) ?? own[0];
    const spec = object?.spec ?? templatedJob(workload);
    const failed = object?.status?.failed ?? 0;
    return spec && memo(this.#jobs, object ?? workload, () => ({ workload, spec, ...toleranceOf(spec, failed) }));
  }
}
