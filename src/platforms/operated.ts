// Shared code for operators that turn a custom resource into a Deployment, such as the ingress operator.
import { isExported, refOf } from '../model/document.ts';
import type { Document, Documents, NotModelled } from '../model/document.ts';
import type { KubeObject, LabelSelector, PodSpec, PodTemplateSpec } from '../model/objects.ts';
import { sameValue } from '../model/patch.ts';
import type { Patch } from '../model/patch.ts';
import { Draft } from '../placement/draft.ts';

/** What an operator would do about one of its objects. */
export interface Reconciled {
  added?: Document[];
  removed?: Document[];
  patches?: Patch[];
  notModelled?: NotModelled[];
}

export type Deployment = KubeObject & {
  spec: { replicas?: number; selector?: LabelSelector; strategy?: unknown; template: PodTemplateSpec };
};

/** The Deployment that an operator creates, with its PodDisruptionBudget. */
export interface Operand {
  deployment: Deployment;
  pdb?: KubeObject;
  /** The fields that the custom resource sets explicitly. The rest are defaults, which differ between releases. */
  stated: (keyof PodSpec | 'replicas')[];
}

const POD_FIELDS = ['nodeSelector', 'tolerations', 'affinity', 'topologySpreadConstraints'] as const;

export function generatedFrom({ source }: Document, objects: (KubeObject | undefined)[]): Document[] {
  return objects.flatMap((object) => (object ? { object, source, generated: true } : []));
}

export function findByName<T extends KubeObject>(
  documents: readonly Document<T>[],
  { metadata }: KubeObject,
): Document<T> | undefined {
  return documents.find(
    ({ object }) => object.metadata.name === metadata.name && object.metadata.namespace === metadata.namespace,
  );
}

export const ALWAYS_ALLOW = { unhealthyPodEvictionPolicy: 'AlwaysAllow' };

export function pdbFor({ metadata, spec }: Deployment, limits: object): KubeObject {
  return {
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata,
    spec: { selector: spec.selector, ...limits },
  };
}

/** The edits that make an existing Deployment match. `earlier` is what the owner asked for before it was changed. */
function editsFor(
  present: Deployment,
  { deployment, stated }: Operand,
  earlier: Operand | undefined,
): { edits: Patch['edits']; scales: boolean } {
  const [has, wants] = [present.spec, deployment.spec];
  const rolls =
    stated.some(
      (field) => field !== 'replicas' && !sameValue(has.template.spec?.[field], wants.template.spec?.[field]),
    ) ||
    (earlier && !sameValue(earlier.deployment.spec.template, wants.template));
  const scales = stated.includes('replicas') && has.replicas !== wants.replicas;
  const draft = new Draft(present);
  if (scales) draft.set(['spec', 'replicas'], wants.replicas);
  if (scales || rolls) draft.set(['spec', 'strategy'], wants.strategy);
  if (rolls)
    for (const field of POD_FIELDS) draft.set(['spec', 'template', 'spec', field], wants.template.spec?.[field]);
  return { edits: draft.take(), scales };
}

/** Creates the Deployment, or updates it to match its custom resource. One that already matches is left as it is. */
export function reconcileOperand<T extends KubeObject>(
  documents: Documents,
  owner: Document<T>,
  operandOf: (object: T) => Operand,
): Reconciled {
  const { deployment, pdb, stated } = operandOf(owner.object);
  const present = findByName(documents.of<Deployment>('Deployment', 'apps'), deployment);
  const oldPdb = findByName(documents.of('PodDisruptionBudget', 'policy'), deployment);
  if (!present && isExported(owner.object) && documents.of('Pod').length > 0) {
    const reason = `its Deployment ${deployment.metadata.name} is not in the input, so it is not checked`;
    return { notModelled: deployment.spec.replicas ? [{ object: refOf(owner.object), reason }] : [] };
  }
  if (!present || present.generated) {
    const added = deployment.spec.replicas ? generatedFrom(owner, [deployment, pdb]) : [];
    return { added, removed: [present, oldPdb].filter((document) => document !== undefined) };
  }
  const { edits, scales } = editsFor(
    present.object,
    { deployment, stated },
    owner.previous && operandOf(owner.previous),
  );
  const pdbs = scales && { added: generatedFrom(owner, [pdb]), removed: oldPdb ? [oldPdb] : [] };
  return { patches: [{ document: present, edits }], ...pdbs };
}
