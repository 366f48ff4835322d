// Pods that do not come back: those without a controller, those of a failed Job, and those that a dead webhook must admit.
import type { World } from '../control-plane/world.ts';
import { groupBy } from '../model/collections.ts';
import type { Node } from '../model/node.ts';
import { activePods, type Pod, type Workload } from '../model/pod.ts';
import type { Problem } from './outcome.ts';
import { placeablePending } from './pending.ts';
import type { Movement } from './phase.ts';

/** Whether nothing would make the pod again. An owner that is not marked as its controller is taken to do so. */
export function isUnowned({ controller, nodeBound, document }: Workload): boolean {
  return controller.bare && !nodeBound && !document?.object.metadata.ownerReferences?.length;
}

/** Whether enough disruptions would fail the pod's Job. */
export function mayFailJob({ jobs }: World, pod: Pick<Pod, 'template'>): boolean {
  return (jobs.of(pod)?.tolerates ?? Infinity) < Infinity;
}

/** Notes what had failed before a phase began, and gives the problems that the phase has added. */
export class Casualties {
  readonly #world: World;
  readonly #failedJobs: number;
  readonly #deadWebhooks: unknown[];

  /** `evicted` are the pods that the phase asks to evict all at once. */
  constructor(world: World, evicted: readonly Pod[] = []) {
    this.#world = world;
    this.#failedJobs = world.jobs.failed.size;
    this.#deadWebhooks = world.webhooks.down();
    world.webhooks.watch(evicted);
  }

  /** `listed` are the pods that the phase set out to evict. */
  lost(listed: Iterable<Pod>): Problem[] {
    const bare = [...listed].filter((pod) => pod.terminating && !pod.held && isUnowned(pod.template.workload));
    const jobs = [...this.#world.jobs.failed].slice(this.#failedJobs);
    return [...bare.map((pod) => [undefined, pod] as const), ...jobs].flatMap(([job, pod]) =>
      pod.node ? { kind: 'lost', workload: pod.template.workload, pod, node: pod.node, job } : [],
    );
  }

  deadlocks(nodes: readonly Node[]): Problem[] {
    const world = this.#world;
    const down = world.webhooks.down().filter((served) => !this.#deadWebhooks.includes(served));
    return down.flatMap(({ webhook: { name = '' }, workloads }) => {
      world.log({
        action: 'note',
        message: `the webhook ${name} has no pod left, so no pod that it covers is created`,
      });
      return workloads.map((workload): Problem => ({ kind: 'deadlocked', workload, webhook: name, nodes }));
    });
  }
}

/** Adds to a movement what follows if it fails a Job or takes a webhook's last pod. */
export function withCasualties(world: World, movement: Movement, stranded = movement.leaving): Movement {
  const { jobs, webhooks } = world;
  const { leaving, arrivals, doubtful } = movement;
  const failing = [...groupBy(leaving, (pod) => jobs.of(pod))].flatMap(([job, pods]) =>
    // A replacement can be preempted, but that makes the proofs give up anyway.
    job && jobs.wouldFail(job, pods.length) ? activePods(job.workload).filter((pod) => jobs.of(pod) === job) : [],
  );
  const goes = (pod: Pod): boolean => stranded.includes(pod) || !pod.ready;
  const deadlocks = webhooks.watched.some(({ workloads }) => workloads.every(({ pods }) => [...pods].every(goes)));
  if (failing.length === 0 && !deadlocks) return movement;
  const elsewhere = failing.filter((pod) => !leaving.includes(pod));
  const woken = elsewhere.length > 0 ? placeablePending(world).filter((pod) => !doubtful.includes(pod)) : [];
  const backends = deadlocks ? stranded : [];
  return {
    leaving: [...leaving, ...elsewhere.filter(({ node }) => node)],
    arrivals: [...arrivals, ...woken.map((pod) => ({ pod, of: pod }))],
    doubtful: [...doubtful, ...failing, ...woken, ...backends],
    entangled: deadlocks ? backends : elsewhere.length > 0 ? failing : undefined,
  };
}
