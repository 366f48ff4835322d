import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import yaml from 'js-yaml';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ManifestText } from '../../src/edit/splice-file.ts';
import { fix } from '../../src/fix/fix.ts';
import { parse } from '../../src/index.ts';
import { CLI } from '../support/cli.ts';
import { binary, until } from './support/control-plane.ts';
import type { KubeObject } from './support/control-plane.ts';
import { incidentFile, STORIES } from './support/incidents.ts';
import { Lab } from './support/lab.ts';
import type { Experiment, Result } from './support/lab.ts';

/** The others need another node, or a node's loss. */
const FIXABLE = STORIES.filter(({ name }) => !/^(04|06|12|13|15)-/.test(name));
/** These are installed broken, and fixed by the commands that `fix` gives for their dump. */
const PATCHED = STORIES.filter(({ name }) => /^(01|02|03|07|10)-/.test(name));

const textOf = (name: string) => readFileSync(incidentFile(name), 'utf8');
const objectsIn = (text: string) => yaml.loadAll(text) as KubeObject[];

function fixed(name: string): KubeObject[] {
  const text = textOf(name);
  return objectsIn(new ManifestText(text).patched(fix(parse(text)).fixes.flatMap(({ changes }) => changes)));
}

let lab: Lab;
let results: Map<string, Result>;

/** Not synchronous, as this process also plays the kubelet. */
async function run(file: string, args: string[], input: string): Promise<string> {
  const env = {
    PATH: `${dirname(binary('kubectl'))}:${process.env['PATH']}`,
    KUBECONFIG: lab.plane.kubeconfig,
    HOME: lab.plane.dir,
  };
  const running = promisify(execFile)(file, args, { env });
  running.child.stdin!.end(input);
  return (await running).stdout;
}

/** Has a pod under two PDBs turn unready and Ready, until its own PDB happens to be told only of the first. */
async function leaveStaleStatus(id: string): Promise<void> {
  const { api } = lab.plane;
  const objects = await lab.dump(id);
  const pod = objects.find(({ kind, metadata }) => kind === 'Pod' && metadata.labels.app === 'resolver')!;
  const pdb = objects.find(({ kind, metadata }) => kind === 'PodDisruptionBudget' && metadata.name === 'resolver')!;
  const isStale = async () => (await api.get(pdb))!.status.disruptionsAllowed === 0;
  await until(
    async () => {
      for (const status of ['False', 'True']) {
        await api.patch(pod, { status: { conditions: [{ type: 'Ready', status }] } }, 'status');
        await sleep(100);
      }
      if (!(await isStale())) return false;
      await lab.settle();
      return isStale();
    },
    { what: 'a stale status' },
  );
}

beforeAll(async () => {
  const experiments: Experiment[] = [
    ...FIXABLE.map((story) => ({ ...story, id: `written-${story.name}`, objects: fixed(story.name) })),
    ...PATCHED.map((story) => ({ ...story, id: `patched-${story.name}`, objects: objectsIn(textOf(story.name)) })),
  ];
  lab = await Lab.start();
  await lab.install(experiments);
  await leaveStaleStatus('patched-02-two-budgets');
  for (const { name } of PATCHED) {
    const dump = JSON.stringify({ apiVersion: 'v1', kind: 'List', items: await lab.dump(`patched-${name}`) });
    await run('sh', ['-e'], await run(process.execPath, [CLI, 'fix', '-'], dump));
  }
  await lab.settle();
  results = await lab.run(experiments);
});

afterAll(() => lab?.stop());

test.each(FIXABLE)('$name succeeds once its file is fixed', ({ name }) => {
  expect(results.get(`written-${name}`)).toEqual({ completes: true, pendingAfter: 0 });
});

test.each(PATCHED)('$name succeeds once the cluster is patched', ({ name }) => {
  expect(results.get(`patched-${name}`)).toEqual({ completes: true, pendingAfter: 0 });
});
