import type { SelectorRequirement } from '../../model/objects.ts';
import { formatRequirement, requiredNodeTerms } from '../../model/selector.ts';
import { failuresIn } from '../../rules/shared/platform-evidence.ts';
import { platformMismatches } from '../../rules/wrong-platform.ts';
import { Cost, editPod, type Proposal, type WorkloadContext } from '../proposal.ts';
import { withRequiredTerms } from './nodes.ts';

/** Keeps the pods off the operating systems and architectures that they cannot run on. */
export function selectPlatform(target: WorkloadContext): (Proposal | undefined)[] {
  const { inputIndex, workload, pod } = target;
  const { world, documents } = inputIndex.prepared;
  return platformMismatches(world, workload, failuresIn(documents)).map(({ key, wrong, right }) => {
    if (right) {
      const wording = { summary: `Select ${key}=${right}`, cost: Cost.Correction };
      return editPod(target, { nodeSelector: { ...pod.nodeSelector, [key]: right } }, wording);
    }
    const elsewhere: SelectorRequirement = { key, operator: 'NotIn', values: wrong };
    const terms = (requiredNodeTerms(pod) ?? [{}]).map((term) => ({
      ...term,
      matchExpressions: [...(term.matchExpressions ?? []), elsewhere],
    }));
    const wording = { summary: `Require ${formatRequirement(elsewhere)} of its nodes`, cost: Cost.Correction };
    return editPod(target, withRequiredTerms(pod, terms), wording);
  });
}
