// Which of one node's pods preemption takes. Pods of equal priority and start time come in no fixed order.
import { groupBy, tally } from '../model/collections.ts';
import type { Node } from '../model/node.ts';
import type { Pdb } from '../model/pdb.ts';
import type { Pod } from '../model/pod.ts';

export interface Preemption {
  node: Node;
  /** Most important first. Before 1.32, those that break a PodDisruptionBudget come before the others. */
  victims: Pod[];
  /** How many victims break a PodDisruptionBudget, which is only a preference here. */
  violations: number;
  /** What it is ranked by, once that is worked out. */
  measures?: number[];
}

/** A node with all its lower pods taken off, so that the preemptor fits. */
export interface Emptied {
  node: Node;
  /** Most important first. */
  lower: readonly Pod[];
  /** Whether the victims are sorted again once they are known. */
  sorts: boolean;
  allowedBy: (pdb: Pdb) => number;
  fits: () => boolean;
  putBack: (pod: Pod) => void;
  takeOff: (pod: Pod) => void;
}

export function byImportance(a: Pod, b: Pod): number {
  return b.template.priority - a.template.priority || (a.startTime === b.startTime ? 0 : a.startTime - b.startTime);
}

/** The pods that their PodDisruptionBudgets do not cover, when those go to the first in line. */
function violating(pods: readonly Pod[], allowedBy: Emptied['allowedBy']): Set<Pod> {
  const used = new Map<Pdb, number>();
  const found = new Set<Pod>();
  for (const pod of pods) {
    for (const pdb of pod.template.pdbs) {
      tally(used, pdb);
      if (used.get(pdb)! > allowedBy(pdb) && Object.keys(pod.template.labels).length > 0) found.add(pod);
    }
  }
  return found;
}

function preemptionOf({ node, sorts }: Emptied, victims: readonly Pod[], breaking: ReadonlySet<Pod>): Preemption {
  return {
    node,
    victims: victims.toSorted(
      (a, b) => (sorts ? 0 : Number(breaking.has(b)) - Number(breaking.has(a))) || byImportance(a, b),
    ),
    violations: victims.filter((pod) => breaking.has(pod)).length,
    measures: undefined,
  };
}

/** The victims if tied pods come in the order in which they are given. */
export function victimsInOrder(emptied: Emptied): Preemption {
  const { lower, allowedBy, fits, putBack, takeOff } = emptied;
  const breaking = violating(lower, allowedBy);
  const victims: Pod[] = [];
  for (const pod of [...breaking, ...lower.filter((each) => !breaking.has(each))]) {
    putBack(pod);
    if (fits()) continue;
    takeOff(pod);
    victims.push(pod);
  }
  return preemptionOf(emptied, victims, breaking);
}

/** The same for pods of one node that are interchangeable as victims. */
function likeness({ template, ready, terminating, neverReady, starting, deletionCost, name }: Pod): string {
  // An OrderedReady StatefulSet replaces no pod while one of a lower ordinal is not Ready.
  const isSingular = template.claims.length > 0 || template.workload.spec?.stateful?.ordered;
  return [template.id, ready, terminating, neverReady, starting, deletionCost, isSingular ? name : ''].join();
}

function tiedSets(sorted: readonly Pod[]): Pod[][] {
  return [...groupBy(sorted, ({ template, startTime }) => `${template.priority} ${startTime}`).values()];
}

/** Whether the order of tied pods can change the victims. */
export function hasTies(sorted: readonly Pod[]): boolean {
  return sorted.some(
    (pod, at) => at > 0 && byImportance(sorted[at - 1]!, pod) === 0 && likeness(sorted[at - 1]!) !== likeness(pod),
  );
}

/** Lists the victims of every order of tied pods, until `spend` returns false. */
export class VictimSearch {
  readonly #emptied: Emptied;
  readonly #spend: () => boolean;
  readonly #found = new Map<string, Preemption>();
  #breaking: ReadonlySet<Pod> = new Set();

  constructor(emptied: Emptied, spend: () => boolean) {
    this.#emptied = emptied;
    this.#spend = spend;
  }

  run(): Preemption[] {
    const { lower } = this.#emptied;
    for (const breaking of this.#breakingSets()) {
      this.#breaking = breaking;
      const inTurn = [true, false].flatMap((breaks) => tiedSets(lower.filter((pod) => breaking.has(pod) === breaks)));
      this.#reprieve(inTurn, []);
    }
    return [...this.#found.values()];
  }

  /** The order matters only to a PodDisruptionBudget that covers some of its pods here, and not all. */
  #breakingSets(): Set<Pod>[] {
    const { lower, allowedBy } = this.#emptied;
    const isShort = (pdb: Pdb): boolean =>
      allowedBy(pdb) > 0 && lower.filter(({ template }) => template.pdbs.includes(pdb)).length > allowedBy(pdb);
    const shortOf = ({ template }: Pod): Pdb[] => template.pdbs.filter(isShort);
    let orders: Pod[][] = [[]];
    for (const tied of tiedSets(lower)) {
      const contending = tied.filter((pod) => shortOf(pod).length > 0);
      const apart = contending.every((pod) => shortOf(pod).length === 1);
      const sets = groupBy(tied, (pod) => (contending.includes(pod) ? !apart || shortOf(pod)[0] : false));
      for (const [contends, pods] of sets)
        orders = orders.flatMap((before) => (contends ? this.#orders(before, pods) : [[...before, ...pods]]));
    }
    const sets = orders.map((order) => violating(order, allowedBy));
    const keyOf = (set: Set<Pod>): string => lower.map((pod) => Number(set.has(pod))).join('');
    return [...new Map(sets.map((set) => [keyOf(set), set])).values()];
  }

  #orders(before: Pod[], pods: Pod[]): Pod[][] {
    const kinds = [...groupBy(pods, likeness).values()];
    if (kinds.length < 2 || !this.#spend()) return [[...before, ...pods]];
    return kinds.flatMap(([first]) =>
      this.#orders(
        [...before, first!],
        pods.filter((pod) => pod !== first),
      ),
    );
  }

  #reprieve([tied, ...later]: Pod[][], victims: Pod[]): void {
    if (tied) {
      const kinds = [...groupBy(tied, likeness).values()];
      return this.#spare(kinds, [], (taken) => this.#reprieve(later, [...victims, ...taken]));
    }
    const choice = preemptionOf(this.#emptied, victims, this.#breaking);
    this.#found.set(
      `${choice.violations} ${victims
        .map(({ id }) => id)
        .sort((a, b) => a - b)
        .join()}`,
      choice,
    );
  }

  /** Some order takes just these of the tied pods if the others fit, and not one of these fits beside them. */
  #spare(kinds: Pod[][], taken: Pod[], then: (taken: Pod[]) => void): void {
    const [alike = [], ...others] = kinds;
    const allFit = this.#ifFits(kinds.flat(), () => {
      if (!taken.some((pod) => this.#ifFits([pod]))) then(taken);
    });
    if (allFit) return;
    for (let kept = alike.length; kept >= 0 && this.#spend(); kept--) {
      const fits = this.#ifFits(alike.slice(0, kept), () =>
        this.#spare(others, [...taken, ...alike.slice(kept)], then),
      );
      if (fits && others.length === 0) return;
    }
  }

  /** Whether the preemptor still fits with these pods put back. If so, `then` runs while they are. */
  #ifFits(pods: readonly Pod[], then?: () => void): boolean {
    const { fits, putBack, takeOff } = this.#emptied;
    pods.forEach(putBack);
    const fitting = fits();
    if (fitting) then?.();
    pods.forEach(takeOff);
    return fitting;
  }
}
