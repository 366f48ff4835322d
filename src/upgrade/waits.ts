// The pods that are Pending while a node is out, and what that does to their workloads.
import type { World } from '../control-plane/world.ts';
import { unique } from '../model/collections.ts';
import { byId, isPending, podName, type Workload } from '../model/pod.ts';
import type { ProblemOf } from '../scenario/outcome.ts';
import { recording } from '../scenario/run.ts';
import { pendingProblems } from '../scenario/scheduling.ts';
import type { RetryingDrain } from './retrying-drain.ts';

export class Waits {
  /** The worst wait of each workload in the run under way. */
  readonly worst = new Map<Workload, ProblemOf<'pending'>[]>();
  /** What any run so far has done to a workload: left it down, or held its drain up until another node returned. */
  readonly setbacks = new Map<Workload, string>();
  readonly #world: World;

  constructor(world: World) {
    this.#world = world;
  }

  key(): string {
    return [...this.worst]
      .map(([{ id }, problems]) => `${id}:${problems[0]!.serving}`)
      .sort()
      .join();
  }

  /** Call it as a drained node goes out. The upgrade has made the pods from the id `since` on. */
  note({ node, listed }: RetryingDrain, since: number): void {
    const world = this.#world;
    if (world.cluster.pending.size === 0) return;
    const isWorse = (workload: Workload): boolean => {
      const before = this.worst.get(workload)?.[0]!.serving ?? Infinity;
      return workload.ready < before && [...workload.pods].some((pod) => !pod.node && pod.id >= since);
    };
    const worse = unique([...listed].map(({ template }) => template.workload)).filter(isWorse);
    if (worse.length === 0) return;
    const pods = worse.flatMap((workload) =>
      [...workload.pods].filter((pod) => isPending(pod) && pod.id >= since).sort(byId),
    );
    const pending = recording(world, () => pendingProblems(world, since, () => true, pods));
    for (const workload of worse) {
      const problems = pending.filter((problem) => problem.workload === workload);
      for (const problem of problems) {
        problem.drained = node;
        world.log({
          action: 'pending',
          pod: problem.pod,
          message: `${podName(problem.pod)} waits: ${problem.unplaced.reason}`,
        });
      }
      world.cluster.journal.set(this.worst, workload, problems);
      const { outOfService, unplaced } = problems[0]!;
      if (outOfService)
        this.setbacks.set(
          workload,
          `is down until a node returns${unplaced.lacksCapacity ? `: ${unplaced.reason}` : ''}`,
        );
    }
  }
}
