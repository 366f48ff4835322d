// What Requirements and waivers change about a size: less room for what may go down, and more for what must stay up.
import { type Waiver, waiversIn } from '../check/waivers.ts';
import { once, unique } from '../model/collections.ts';
import { refKey } from '../model/document.ts';
import type { Prepared } from '../prepare/prepare.ts';
import { noFailoverRoom } from '../rules/no-failover-room.ts';
import { RequirementJudge, requirementViolated } from '../rules/requirement-violated.ts';
import { unschedulable } from '../rules/unschedulable.ts';
import { STEPS } from '../verify/limits.ts';
import type { PendingClassifier, Shortfall } from './trial.ts';

export class SizeRequirements {
  /** What is missed in the first cluster that is judged. That must be the roomiest, so that no size helps these. */
  beyondHelp: Shortfall[] | undefined;
  readonly #seed: number;
  readonly #waivers: readonly Waiver[] | undefined;
  readonly #excused = new Set<string>();

  constructor(seed: number, waivers?: readonly Waiver[]) {
    [this.#seed, this.#waivers] = [seed, waivers];
  }

  /** A pod needs no room in a loss that it may go down in, nor where the finding would be waived. */
  lenient(prepared: Prepared, classify: PendingClassifier): PendingClassifier {
    const waivers = once(() => waiversIn(prepared, this.#waivers));
    return (world, pod, loss, unplaced) => {
      const { ref, mayGoDownIn } = pod.template.workload;
      const rule = loss ? noFailoverRoom.name : unschedulable.name;
      const mayWait = loss && mayGoDownIn?.includes(loss.isZone ? 'ZoneLoss' : 'NodeLoss');
      return mayWait || waivers().reasonFor({ rule, object: ref }) ? 'unrelated' : classify(world, pod, loss, unplaced);
    };
  }

  /** A Requirement that the world misses as it stands, and that a size could meet. */
  failureIn(prepared: Prepared): Shortfall | undefined {
    const { world } = prepared;
    if (world.requirements.all.size === 0) return undefined;
    const { reasonFor } = waiversIn(prepared, this.#waivers);
    const judge = new RequirementJudge(world, { seed: this.#seed, strict: false, steps: STEPS.check.least }, () => {});
    const missed = unique(world.cluster.workloads.flatMap((each) => world.requirements.of(each))).flatMap((minimum) => {
      const { ref: object } = minimum.members[0]!;
      if (reasonFor({ rule: requirementViolated.name, object })) return [];
      return judge.misses(minimum).map(({ message, breach }) => ({
        key: `${minimum.name} ${refKey(object)} ${breach.through}`,
        shortfall: {
          object,
          loss: null,
          limitedBy: `Requirement ${minimum.name}`,
          reason: message,
          requirement: minimum.name,
        },
      }));
    });
    if (!this.beyondHelp) for (const { key } of missed) this.#excused.add(key);
    this.beyondHelp ??= missed.map(({ shortfall }) => shortfall);
    return missed.find(({ key }) => !this.#excused.has(key))?.shortfall;
  }
}
