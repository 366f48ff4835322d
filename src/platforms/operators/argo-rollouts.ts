// Argo Rollouts' Rollout: a Deployment with a canary or blue-green strategy.
import { fields, flag, intOrPercent, text } from '../../model/decode.ts';
import type { Document, Documents } from '../../model/document.ts';
import type { IntOrPercent, KubeObject, LabelSelector, PodTemplateSpec } from '../../model/objects.ts';
import { labelSelector } from '../../model/schema/metadata.ts';
import type { Strategy, WorkloadSpec } from '../../model/workload-spec.ts';
import type { OperatorKind, ResourceContext } from './operator-kind.ts';
import { withOperated, withoutUndefined } from './read.ts';
import { inheriting } from './related.ts';

interface RolloutSpec {
  replicas?: number;
  selector?: LabelSelector;
  template?: PodTemplateSpec;
  workloadRef?: { kind?: string; name?: string; scaleDown?: string };
  strategy?: {
    blueGreen?: object;
    canary?: {
      maxSurge?: IntOrPercent;
      maxUnavailable?: IntOrPercent;
      trafficRouting?: object;
      dynamicStableScale?: boolean;
    };
  };
}

const specOf = (object: KubeObject): RolloutSpec => (object.spec ?? {}) as RolloutSpec;
const present = fields({}, { unknown: 'drop' });

/** With a traffic router the stable pods stay whole while the canary grows to its full size, as they do in blue-green. */
function strategyOf({ strategy: { blueGreen, canary = {} } = {} }: RolloutSpec): Partial<Strategy> {
  if (blueGreen ?? (canary.trafficRouting && !canary.dynamicStableScale))
    return { maxSurge: '100%', maxUnavailable: 0, keepsOld: true };
  return withoutUndefined({ maxSurge: canary.maxSurge, maxUnavailable: canary.maxUnavailable });
}

function refine(workload: WorkloadSpec, { object }: ResourceContext): WorkloadSpec | WorkloadSpec[] {
  const spec = specOf(object);
  if (!spec.template) return [];
  const strategy = { ...workload.strategy!, ...strategyOf(spec) };
  const selector = spec.selector ?? workload.selector;
  const canary = strategy.keepsOld ? {} : { strategy: ['spec', 'strategy'], rolling: ['spec', 'strategy', 'canary'] };
  return {
    // The template of a referenced Deployment is not the Rollout's to edit.
    ...withOperated(workload, { adopts: selector, ...(spec.workloadRef && { parts: {} }) }),
    controller: { ...workload.controller!, revisionLabel: 'rollouts-pod-template-hash' },
    paths: { ...workload.paths, ...canary },
    selector,
    strategy,
  };
}

function referenced({ metadata, spec }: KubeObject, documents: Documents): Document | undefined {
  const { kind = 'Deployment', name } = (spec as RolloutSpec | undefined)?.workloadRef ?? {};
  return documents.named(kind, 'apps', metadata.namespace, name);
}

function reconcile(resource: Document, documents: Documents): Document[] {
  const source = referenced(resource.object, documents);
  if (!source) return [];
  const rollout = inheriting(resource, source, (own, from) => ({
    selector: specOf(from).selector,
    ...specOf(own),
    template: specOf(from).template,
  }));
  if (!['onsuccess', 'progressively'].includes(specOf(resource.object).workloadRef?.scaleDown ?? '')) return [rollout];
  return [rollout, { ...source, object: { ...source.object, spec: { ...specOf(source.object), replicas: 0 } } }];
}

function gaps(documents: Documents): string[] {
  return documents
    .of('Rollout', 'argoproj.io')
    .filter(({ object }) => !specOf(object).template)
    .map(
      ({ object }) =>
        `Rollout ${object.metadata.namespace}/${object.metadata.name} has no pod template, so it was not checked. Add the workload that its spec.workloadRef names.`,
    );
}

export const ARGO_ROLLOUTS: OperatorKind[] = [
  {
    group: 'argoproj.io',
    kind: 'Rollout',
    replicas: 'spec.replicas',
    template: 'spec.template',
    reads: {
      'spec.selector': labelSelector,
      'spec.workloadRef': fields({ kind: text, name: text, scaleDown: text }, { unknown: 'drop' }),
      'spec.strategy.blueGreen': present,
      'spec.strategy.canary.maxSurge': intOrPercent,
      'spec.strategy.canary.maxUnavailable': intOrPercent,
      'spec.strategy.canary.trafficRouting': present,
      'spec.strategy.canary.dynamicStableScale': flag,
    },
    reconcile,
    refine,
    gaps,
  },
];
