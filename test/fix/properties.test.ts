import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import yaml from 'js-yaml';
import { expect, test } from 'vitest';
import { check, parse } from '../../src/index.ts';
import { seeded } from '../../src/model/random.ts';
import { selects } from '../../src/model/selector.ts';
import { folder, stowage } from '../support/cli.ts';
import { apart, pdb, running, spread, workers, workload } from '../support/objects.ts';
import { forSeeds } from '../support/random-cluster.ts';

const CANARY = 'CANARY';
const OWNER = { apiVersion: 'example.com/v1', kind: 'Database', name: 'main', uid: 'o', controller: true };

/** Faulty workloads, and either their nodes or the shapes that they go to. */
function faultyCluster(seed: number) {
  const below = seeded(seed);
  const pick = <T>(...choices: T[]) => choices[below(choices.length)]!;
  const shapes = pick([], [], ['single', 'ha'], ['arbiter', 'ha']);
  const nodes = shapes.length > 0 ? [] : workers(2 + below(2));
  const apps = ['a', 'b', 'c'].slice(0, 2 + below(2)).flatMap((name) => {
    const replicas = 1 + below(3);
    const app = workload(pick('Deployment', 'Deployment', 'StatefulSet'), name, replicas, {
      cpu: pick('100m', '100m', '2'),
      ...pick<object>({}, apart(name), spread(name), spread('typo')),
      ...pick({}, { tolerations: [{ operator: 'Exists' }] }),
      ...(shapes.length > 0 && pick({}, {}, { nodeSelector: { 'node-role.kubernetes.io/master': '' } })),
    });
    const env = [{ name: 'MODE', value: pick(`${CANARY}-env`, `one\n${CANARY}-block\n`) }];
    Object.assign(app.spec.template.spec.containers[0], pick({ env, args: [CANARY] }, { command: [CANARY], env }));
    if (below(5) === 0) app.metadata.ownerReferences = [OWNER];
    const listed = nodes.length >= replicas && below(3) === 0;
    const hosts = nodes.slice(0, replicas).map(({ metadata }) => metadata.name);
    const limit = pick<object | undefined>(
      { maxUnavailable: 0 },
      { minAvailable: 1 },
      { maxUnavailable: 1 },
      undefined,
    );
    const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name }, stringData: { note: `${CANARY}-data` } };
    return [...(listed ? running(app, hosts) : [app]), ...(limit ? [pdb(name, limit)] : []), secret];
  });
  const wide = pick([], [pdb('', { selector: {}, maxUnavailable: pick(0, 1) }, 'all')]);
  const items = [...nodes, ...apps, ...wide];
  const dump = (flowLevel: number) =>
    items.map((each) => yaml.dump(each, { skipInvalid: true, noRefs: true, flowLevel })).join('---\n');
  const list = { apiVersion: 'v1', kind: 'List', items };
  const text = pick(dump(-1), dump(-1), dump(4), JSON.stringify(list), JSON.stringify(list, null, 2));
  return { text, shapes, output: pick([], ['-o', 'json']) };
}

const objectsIn = (text: string) => (yaml.loadAll(text) as any[]).flatMap((each) => each.items ?? each);
const nameOf = ({ kind, metadata }: any) => `${kind} default/${metadata.name}`;

function guardedIn(objects: any[]) {
  const pdbs = objects.filter(({ kind }) => kind === 'PodDisruptionBudget');
  const labelsOf = (each: any) => (each.kind === 'Pod' ? each : each.spec?.template)?.metadata.labels;
  return objects
    .filter((each) => labelsOf(each) && pdbs.some(({ spec }) => selects(spec.selector, labelsOf(each))))
    .map(nameOf);
}

function errorsIn(text: string, topology: string | undefined) {
  return check(parse([{ file: 'app.yaml', text }]), { topology })
    .findings.filter(({ severity }) => severity === 'error')
    .map(({ rule, object }) => `${rule} ${object.kind} ${object.name}`);
}

/** The objects that the output names in its fixes. */
function namedIn(stdout: string, isJson: boolean): string {
  if (!isJson) return stdout.split(/^# (?:Not fixed|Wrote)/m)[0]!.replaceAll(/\n# +/g, ' ');
  const changes = JSON.parse(stdout).fixes.flatMap((each: any) => each.changes);
  return changes.map(({ object }: any) => `${object.kind} ${object.namespace}/${object.name}`).join();
}

test('fix --write does no harm to a faulty cluster', { timeout: 600_000 }, () => {
  let edits = 0;
  forSeeds(6, (seed) => {
    const { text, shapes, output } = faultyCluster(seed);
    const cwd = folder({ 'app.yaml': text });
    const args = ['fix', 'app.yaml', '--checks', '16', ...shapes.flatMap((each) => ['--topology', each]), ...output];
    const [shown, written] = [stowage(args, { cwd }), stowage([...args, '--write'], { cwd })];
    for (const { status, stdout, stderr } of [shown, written]) {
      expect([0, 1], stderr).toContain(status);
      expect(stdout + stderr).not.toContain(CANARY);
    }

    const fixed = readFileSync(join(cwd, 'app.yaml'), 'utf8');
    const [before, after] = [objectsIn(text), objectsIn(fixed)];
    expect(fixed.split(CANARY).length).toBe(text.split(CANARY).length);
    expect(guardedIn(after)).toEqual(expect.arrayContaining(guardedIn(before)));
    for (const shape of shapes.length > 0 ? shapes : [undefined])
      expect(errorsIn(text, shape)).toEqual(expect.arrayContaining(errorsIn(fixed, shape)));

    const changed = after.filter((each, at) => JSON.stringify(each) !== JSON.stringify(before[at]));
    for (const each of changed) {
      expect(namedIn(written.stdout, output.length > 0)).toContain(nameOf(each));
      expect(each.metadata.ownerReferences ?? []).not.toContainEqual(OWNER);
    }
    edits += changed.length;
  });
  expect(edits).toBeGreaterThan(0);
});
