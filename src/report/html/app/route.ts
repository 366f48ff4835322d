// Each view has an address that names what it shows, so that a link outlasts a change of the cluster.
import { type Finding, findingKey } from '../../../check/findings.ts';
import type { DisruptionStep } from '../../../commands/simulate.ts';
import { type ObjectRef, qualifiedName, refKey } from '../../../model/document.ts';
import { ZONE } from '../../../model/objects.ts';

function address(entries: [string, string][]): string {
  return `#${new URLSearchParams(entries).toString()}`;
}

export const toSteps = (steps: readonly DisruptionStep[]): string =>
  address(steps.flatMap((step) => Object.entries(step)));
export const toFindingView = (finding: Pick<Finding, 'rule' | 'object'>): string =>
  address([['finding', findingKey(finding)]]);
export const toWorkload = (object: ObjectRef): string => address([['workload', refKey(object)]]);
export const toRollout = (object: ObjectRef): string =>
  address([['rollout', `${object.kind}/${qualifiedName(object)}`]]);
export const zoneLoss = (zone: string): DisruptionStep => ({ lose: `${ZONE}=${zone}` });

export function stepsIn(view: URLSearchParams): DisruptionStep[] {
  return [...view].flatMap(([name, value]): DisruptionStep | DisruptionStep[] =>
    name === 'drain' ? { drain: value } : name === 'lose' ? { lose: value } : [],
  );
}

export function describeStep(step: DisruptionStep): string {
  return 'drain' in step ? `Drain ${step.drain}` : `Lose ${step.lose.replace(`${ZONE}=`, 'zone ')}`;
}
