// The WorkloadKind, which says in which fields a custom resource describes its pods.
import { FieldError, quantity } from '../../model/decode.ts';
import type { KubeObject, Resources } from '../../model/objects.ts';
import { POD_PARTS, type PodPart } from '../../model/operated.ts';
import { field, Field, type ValueOf } from '../../model/schema/field.ts';
import { defineOwnKind } from '../../model/schema/own-kind.ts';
import { resources } from '../../model/schema/resources.ts';
import { amountField as amount, labelsField, resourcesField } from '../../model/schema/shared-fields.ts';

const { string, nonEmptyString, boolean, integer, list, object, oneOf } = field;

const PATH = '^(spec|item)(\\.[A-Za-z][-A-Za-z0-9_]*)*$';
const path = string.restrict(
  { pattern: PATH },
  (value) => new RegExp(PATH).test(value),
  'expected a field path such as spec.size or, with forEach, item.size',
);

const parts = Object.fromEntries(POD_PARTS.map((part) => [part, path])) as Record<PodPart, Field<string>>;

const storage = object(
  {
    name: nonEmptyString.describe("The claim's name, before that of its pod."),
    from: path.describe('The field without which the pods have no such claim. Default: they always have it.'),
    size: path,
    storageClassName: path,
    claimSpec: path.describe("A PersistentVolumeClaim's spec."),
    defaultSize: new Field(quantity, field.quantity.schema),
  },
  { required: ['name'] },
);

const pods = {
  replicas: path.describe('The number of pods.'),
  defaultReplicas: integer(0).describe('The number of pods if the resource gives none. Default: 1.'),
  template: path.describe('A pod template, with metadata and spec.'),
  podSpec: path.describe("A map with the fields of a pod's spec."),
  fields: object({ ...parts, labels: path, image: path }).describe(
    'Parts of the pod that lie elsewhere in the resource.',
  ),
  container: nonEmptyString.describe("The main container's name. Default: the template's first container."),
  defaultResources: new Field<Resources>(
    resources,
    object({ requests: resourcesField, limits: resourcesField }).schema,
  ).describe("The main container's resources if the resource gives none."),
  labels: labelsField.describe(
    "The labels that the operator puts on the pods, by which a dump's pods are found. {name} stands for the resource's name, and {component} for the group's.",
  ),
  podName: nonEmptyString.describe('What the names of Stable pods start with. Default: {name}, or {name}-{component}.'),
  identity: oneOf('Stable', 'Interchangeable', 'PerNode').describe(
    "Like a StatefulSet's pods, a Deployment's (the default) or a DaemonSet's.",
  ),
  storage: list(storage).describe('The claims that each Stable pod gets.'),
  volumeClaimTemplates: path.describe('A list of claim templates, as a StatefulSet has.'),
  quorum: oneOf('Majority').describe('The pods need a majority. All groups of a resource that say so vote together.'),
  antiAffinity: oneOf('Preferred', 'Required').describe(
    'The operator keeps the pods on different nodes, unless the resource has a podAntiAffinity.',
  ),
  rollout: object({
    type: oneOf('RollingUpdate', 'Recreate', 'OnDelete'),
    maxSurge: amount,
    maxUnavailable: amount,
    podManagementPolicy: oneOf('OrderedReady', 'Parallel').describe('For Stable pods. Default: Parallel.'),
  }).describe('How the operator replaces the pods. Default: as a Deployment or StatefulSet does.'),
  podDisruptionBudget: object(
    {
      name: nonEmptyString.describe('Default: {name}, or {name}-{component}.'),
      minAvailable: amount,
      maxUnavailable: amount,
      enabled: path.describe('A field that turns it off when false.'),
      lifted: boolean.describe('During a drain the operator lets one pod go at a time, whatever the numbers say.'),
    },
    {
      rules: [
        {
          cel: 'has(self.minAvailable) != has(self.maxUnavailable)',
          holds: ({ minAvailable, maxUnavailable }) => (minAvailable === undefined) !== (maxUnavailable === undefined),
          message: 'needs either minAvailable or maxUnavailable',
        },
      ],
    },
  ).describe('The PodDisruptionBudget that the operator makes.'),
};

const component = object(
  {
    name: nonEmptyString.describe(
      "The group's name. With forEach, the field of each item that holds it, such as item.name.",
    ),
    forEach: path.describe('A list with an item for each group of pods. Paths that start with item lie in that item.'),
    when: path.describe('A field without which, or with which false, the group has no pods.'),
    ...pods,
  },
  { required: ['name'] },
);

export type PodsDeclaration = Partial<ValueOf<typeof component>>;

function checkPods(declared: PodsDeclaration, ...at: (string | number)[]): void {
  const { forEach, identity, storage: claims, volumeClaimTemplates } = declared;
  if (!forEach && /"item[."]/.test(JSON.stringify(declared)))
    throw new FieldError('a path that starts with item needs forEach', ...at);
  if (forEach?.startsWith('item')) throw new FieldError('must start with spec', ...at, 'forEach');
  if (forEach && !new RegExp(PATH).test(declared.name ?? ''))
    throw new FieldError("with forEach, expected the path of each item's name, such as item.name", ...at, 'name');
  if ((claims ?? volumeClaimTemplates) && identity !== 'Stable')
    throw new FieldError('only pods with identity: Stable have claims of their own', ...at);
}

const spec = object(
  {
    group: nonEmptyString.describe('The API group of the custom resource.'),
    kind: nonEmptyString,
    plural: nonEmptyString.describe('Its name in the API, where that is not the usual plural of the kind.'),
    ignore: boolean.describe('This kind makes no pods.'),
    ...pods,
    components: list(component).describe('Several groups of pods, in place of the one that the fields above describe.'),
  },
  {
    required: ['group', 'kind'],
    check: ({ group: _group, kind: _kind, plural: _plural, ignore, components, ...own }) => {
      const described = Object.keys(own)[0];
      if (ignore && (described ?? components))
        throw new FieldError('has no effect with ignore', described ?? 'components');
      if (components && described) throw new FieldError('with components, it belongs in each of them', described);
      if (!ignore && !components && !described)
        throw new FieldError('say where the pods are described, as with replicas and template, or set ignore: true');
      checkPods(own);
      for (const [at, each] of (components ?? []).entries()) checkPods(each, 'components', at);
    },
  },
);

export type KindDeclaration = ValueOf<typeof spec>;
export type WorkloadKindObject = KubeObject & { spec: KindDeclaration };

export const WORKLOAD_KIND = defineOwnKind('WorkloadKind', {
  description: 'Teaches Stowage which pods the operator of a custom resource makes.',
  spec,
});

export function declaredPods(declaration: KindDeclaration): PodsDeclaration[] {
  if (declaration.ignore) return [];
  return declaration.components ?? [declaration];
}
