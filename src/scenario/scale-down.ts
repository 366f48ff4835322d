import type { World } from '../control-plane/world.ts';
import { activePods } from '../model/pod.ts';
import type { Pod, Workload } from '../model/pod.ts';
import type { Random } from '../model/random.ts';
import type { Task } from './phase.ts';
import { scaleDownChoices } from './rollout/deployment.ts';

/** The deletion of the pods that a lowered replica count leaves over. */
export class ScaleDown {
  readonly #world: World;
  readonly #workload: Workload;
  /** The pods as they were. A ReplicaSet ranks its nodes once for all the pods that it deletes. */
  readonly #before: Pod[];

  constructor(world: World, workload: Workload) {
    this.#world = world;
    this.#workload = workload;
    this.#before = activePods(workload).map((pod) => ({ ...pod }));
  }

  /** Deletes them all. Without `random`, a tie goes against the pod that comes last. */
  finish(random?: Random): void {
    for (let pods = this.#next(); pods.length > 0; pods = this.#next())
      this.#world.controllers.delete(pods.at(random?.(pods.length) ?? -1)!, false);
  }

  task(tier: number): Task {
    const options: Task['options'] = () => {
      const pods = this.#next();
      if (pods.length === 0) return undefined;
      return {
        count: pods.length,
        take: (choice) => this.#world.controllers.delete(pods[choice]!, false),
        subject: (choice) => pods[choice]!,
        draw: (random) => this.finish(random),
      };
    };
    return { name: 'scale-down', tier, options };
  }

  /** The pods that may go next. */
  #next(): Pod[] {
    const { spec, replicas } = this.#workload;
    const pods = activePods(this.#workload);
    const stateful = spec?.stateful;
    if (stateful) return pods.filter(({ ordinal }) => ordinal >= stateful.start + replicas).slice(-1);
    return pods.length > replicas ? scaleDownChoices(pods, this.#before) : [];
  }
}
