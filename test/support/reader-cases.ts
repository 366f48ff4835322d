/** Inputs with the answer that Stowage must give. test/cluster/readers.test.ts holds kubectl and the API server to the same answers. */

const ANCHORS = 'a: &a {p: a, 80: a}\nb: &b {p: b, q: b}\n';

/** Each text gives `c` this value. */
export const MERGES: [string, string, unknown][] = (
  [
    ['two merge keys', 'c:\n  <<: *a\n  <<: *b', { p: 'b', q: 'b', 80: 'a' }],
    ['two in braces', 'c: {<<: *b, r, <<: *a}', { p: 'a', q: 'b', 80: 'a', r: null }],
    ['a key between two', 'c:\n  <<: *a\n  p: own\n  80: own\n  <<: *b', { p: 'b', q: 'b', 80: 'own' }],
    ['a number below', 'c:\n  <<: *a\n  80: own', { p: 'a', 80: 'own' }],
    ['a number above', 'c:\n  80: own\n  <<: *a', { p: 'a', 80: 'a' }],
    ['a quoted number below', 'c:\n  <<: {"1": a}\n  "1": own', { 1: 'own' }],
    ['a number in another base', 'c:\n  <<: *a\n  0x50: own', { p: 'a', 80: 'own' }],
    ['a key above and below', 'c:\n  p: first\n  <<: *b\n  p: last', { p: 'last', q: 'b' }],
    ['an empty value', 'c:\n  <<: *b\n  p:\n  r: |\n    text\n', { p: null, q: 'b', r: 'text\n' }],
    ['a list, then a map', 'c:\n  <<: [*a, *b]\n  <<: {q: own}', { p: 'a', q: 'own', 80: 'a' }],
    [
      'a merge of a merge',
      'm: &m\n  <<: *a\n  <<: *b\nc:\n  <<: *m\n  <<: {r: s}',
      { p: 'b', q: 'b', 80: 'a', r: 's' },
    ],
    ['an item of a list', 'c:\n- <<: *b # one\n  <<: {r: s}\n  q: own', [{ p: 'b', q: 'own', r: 's' }]],
    ['an explicit key', 'c:\n  <<: *b\n  ? p\n  : own', { p: 'own', q: 'b' }],
    ['a quoted <<', 'c:\n  "<<": *b', { '<<': { p: 'b', q: 'b' } }],
    ['<< as a value', 'c:\n  p: <<\n  q: r', { p: '<<', q: 'r' }],
  ] as [string, string, unknown][]
).map(([name, text, value]) => [name, `${ANCHORS}${text}\n`, value]);

const metadata = { name: 'a' };
const container = (resources: object = {}, name = 'c') => ({ name, image: 'i', resources });
const pod = (spec: object) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata,
  spec: { containers: [container()], ...spec },
});
const asking = (requests: object, limits?: object) => pod({ containers: [container({ requests, limits })] });
const whole = (resources: object, own?: object) => pod({ resources, containers: [container(own)] });
const range = (limit: object) => ({ apiVersion: 'v1', kind: 'LimitRange', metadata, spec: { limits: [limit] } });
const runtime = (podFixed: object) => ({
  apiVersion: 'node.k8s.io/v1',
  kind: 'RuntimeClass',
  metadata,
  handler: 'h',
  overhead: { podFixed },
});
const claim = (requests: object) => ({
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  metadata,
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests } },
});
const GPU = 'nvidia.com/gpu';

/** Each object, with part of the error that it gets. */
export const REFUSED_RESOURCES: [string, object][] = [
  ['requests.CPU: unknown resource; did you mean cpu?', asking({ CPU: 64 })],
  ['limits.memroy: unknown resource; did you mean memory?', asking({}, { memroy: '1Gi' })],
  ['did you mean ephemeral-storage?', asking({ storage: '1Gi' })],
  ['limits.gpu: unknown resource; expected', asking({}, { gpu: 1 })],
  ['limits.pods: unknown resource', asking({}, { pods: 1 })],
  ['limits.hugepages: unknown resource', asking({ cpu: 1 }, { hugepages: '2Mi' })],
  ['limits.NVIDIA.com/gpu: unknown resource', asking({}, { 'NVIDIA.com/gpu': 1 })],
  ['limits.requests.nvidia.com/gpu: unknown resource', asking({}, { [`requests.${GPU}`]: 1 })],
  ['must be a whole number', asking({}, { [GPU]: '500m' })],
  ['gpu: must equal its limit', asking({ [GPU]: 1 }, { [GPU]: 8 })],
  ['2Mi: must equal its limit', asking({ cpu: 1, 'hugepages-2Mi': '2Mi' }, { 'hugepages-2Mi': '4Mi' })],
  ['belongs under requests or limits', pod({ containers: [container({ [GPU]: 1 })] })],
  [
    'initContainers[0].resources.requests.Memory',
    pod({ initContainers: [container({ requests: { Memory: 1 } }, 'i')] }),
  ],
  ['overhead.podFixed.CPU', runtime({ CPU: 1 })],
  ['spec.overhead.CPU', pod({ overhead: { CPU: 1 } })],
  ['spec.resources.requests.CPU', whole({ requests: { CPU: 1 } })],
  ['set this on a container', whole({ limits: { [GPU]: 1 } })],
  ['spec.resources.requests.cpu: must not be above', whole({ requests: { cpu: 2 }, limits: { cpu: 1 } })],
  ['requests.cpu: must be at least what', whole({ requests: { cpu: 1 } }, { requests: { cpu: 64 } })],
  ['requests.memory: must be at least what', whole({ requests: { memory: '1Gi' } }, { limits: { memory: '2Gi' } })],
  ['limits.cpu: must be at least what', whole({ limits: { cpu: 1 } }, { requests: { cpu: 64 } })],
  ["each container's limit", whole({ limits: { cpu: 1 } }, { requests: { cpu: 1 }, limits: { cpu: 2 } })],
  ['limits[0].defaultRequest.CPU', range({ type: 'Container', defaultRequest: { CPU: 64 } })],
  ['limits[0].type: expected one of', range({ type: 'container', default: { cpu: 64 } })],
  ['only with type Container', range({ type: 'Pod', default: { cpu: 64 } })],
  ['min.cpu: must not be above max', range({ type: 'Pod', min: { cpu: 2 }, max: { cpu: 1 } })],
  ['must be at least 1', range({ type: 'Container', maxLimitRequestRatio: { cpu: '500m' } })],
  ['did you mean storage?', claim({ Storage: '1Gi' })],
];

export const ACCEPTED_RESOURCES: object[] = [
  asking({ cpu: 0.5, memory: '512m', 'ephemeral-storage': '1Gi' }, { cpu: 2 }),
  asking({ [GPU]: '2000m' }, { [GPU]: 2, 'example.com/Foo_bar.1': 1 }),
  asking({ cpu: 1 }, { 'hugepages-2Mi': '4Mi', 'hugepages-1Gi': '1Gi' }),
  asking({ 'kubernetes.io/batch-cpu': '500m' }, { 'kubernetes.io/batch-cpu': 1 }),
  whole({ requests: { cpu: 2 }, limits: { cpu: 4 } }, { requests: { cpu: 2 }, limits: { cpu: 4 } }),
  runtime({ cpu: '250m', memory: '120Mi' }),
  range({ type: 'Container', min: { cpu: 1 }, defaultRequest: { cpu: 1 }, default: { cpu: 2 }, max: { cpu: 2 } }),
  range({ type: 'PersistentVolumeClaim', max: { storage: '1Gi' } }),
  range({ type: 'openshift.io/Image', max: { storage: '1Gi' } }),
  claim({ storage: '1Gi' }),
];
