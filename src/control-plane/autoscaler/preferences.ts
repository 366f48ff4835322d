import { tally } from '../../model/collections.ts';
import type { GroupTemplate } from '../../model/node-group.ts';
import type { Node } from '../../model/node.ts';
import { HOSTNAME, type Labels } from '../../model/objects.ts';
import type { Template } from '../../model/pod.ts';
import { labelOf } from '../../model/selector.ts';

function countByValue(pods: ReadonlyMap<Node, number>, key: string): Map<string | undefined, number> {
  const counts = new Map<string | undefined, number>();
  for (const [{ labels }, count] of pods) tally(counts, labelOf(labels, key), count);
  counts.delete(undefined);
  return counts;
}

export function hasPreferences({ spread, terms }: Template): boolean {
  return spread.length > 0 || terms.some(({ anti, required }) => anti && !required);
}

/**
 * Counts the preferred anti-affinity terms and the spread constraints that a pod would break on a node with some labels.
 * A spread is measured over the domains in which a node could be added, whether or not they have one yet.
 */
export function brokenPreferences(
  { spread, terms }: Template,
  offered: readonly GroupTemplate[],
): (labels: Labels) => number {
  const apart = terms
    .filter(({ anti, required }) => anti && !required)
    .map(({ group, topology: { key } }) => ({ key, counts: countByValue(group.placed, key), most: 0 }));
  const even = spread.flatMap(({ group, topology: { key }, constraint, self }) => {
    if (!group) return [];
    const counts = countByValue(group.active, key);
    const least =
      key === HOSTNAME ? 0 : Math.min(...offered.map(({ labels }) => counts.get(labelOf(labels, key)) ?? 0));
    return { key, counts, most: least + constraint.maxSkew - self };
  });
  const rules = [...apart, ...even];
  return (labels) => rules.filter(({ key, counts, most }) => (counts.get(labelOf(labels, key)) ?? 0) > most).length;
}
