// The parts of the benchmark that need inputs of their own.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { SHARED, shared } from '../test/support/shared.ts';
import { atMost, type Figure, stowage, within } from './measure.ts';

function hardCluster(folder: string, shape: string, nodes: number) {
  if (!SHARED) throw new Error('The hard clusters come from the folder that STOWAGE_SHARED names.');
  const file = join(folder, `${shape}${nodes}.json`);
  mkdirSync(folder, { recursive: true });
  if (!existsSync(file))
    writeFileSync(
      file,
      execFileSync(process.execPath, [shared('tools/make-hard-cluster.mjs'), shape, String(nodes)], {
        maxBuffer: 2 ** 30,
      }),
    );
  return file;
}

export function* hardShapes(folder: string, sizes: number[]): Generator<Figure> {
  for (const nodes of sizes) {
    const run = (shape: string, ...command: string[]) =>
      stowage([...command, '-o', 'json', hardCluster(folder, shape, nodes)]);
    const roomy = run('roomy', 'check');
    for (const shape of ['one-deployment', 'faulty', 'preempting', 'full', 'overfull']) {
      const own = run(shape, 'check');
      const { length } = JSON.parse(own.stdout).undecided;
      const figure = atMost(`check of ${shape}, against roomy, on ${nodes} nodes`, own, roomy, 3);
      yield {
        ...figure,
        value: `${figure.value}, ${length} undecided`,
        goal: `${figure.goal}, none undecided`,
        met: figure.met && length === 0,
      };
    }
    yield atMost(
      `simulate --upgrade of budgets, against roomy, on ${nodes} nodes`,
      run('budgets', 'simulate', '--upgrade'),
      roomy,
      3,
    );
  }
}

export function explainFigures(fresh: string): Figure[] {
  const text = stowage(['explain', fresh], 1, { peak: true });
  return [
    atMost('explain of 15,000 unplaced pods, against plan', text, stowage(['plan', fresh]), 3),
    within('its memory', text, 0.39),
  ];
}

export function requirementFigures(folder: string): Figure[] {
  const cluster = hardCluster(folder, 'roomy', 1000);
  const replicated = JSON.parse(readFileSync(cluster, 'utf8')).items.filter(
    ({ kind, spec }: any) => kind === 'Deployment' && spec.replicas > 2,
  );
  const items = replicated.slice(0, 1000).map(({ metadata: { name, namespace } }: any) => ({
    apiVersion: 'stowage.dev/v1',
    kind: 'Requirement',
    metadata: { name },
    spec: { workloads: { namespaces: [namespace], selector: { matchLabels: { app: name } } }, minReady: 1 },
  }));
  const file = join(folder, 'requirements.json');
  writeFileSync(file, JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
  return [
    atMost(
      'check of 1,000 nodes with 1,000 Requirements, against none',
      stowage(['check', cluster, file]),
      stowage(['check', cluster]),
      1.5,
    ),
  ];
}

const SITES = 200;

/** Separate runs are timed on a few sites, and scaled up. */
export function fleetFigures(folder: string): Figure[] {
  const sites = join(folder, 'sites');
  mkdirSync(sites, { recursive: true });
  for (let at = 0; at < SITES; at++) {
    const pools = [
      { name: 'master', count: 2, cpu: 8 + (at % 5) * 2, memory: `${32 + (at % 7) * 8}Gi` },
      { name: 'arbiter', count: 1 },
    ];
    const site = {
      apiVersion: 'stowage.dev/v1',
      kind: 'Topology',
      metadata: { name: `site-${at}` },
      spec: { provider: 'BareMetal', pools },
    };
    writeFileSync(join(sites, `site-${at}.json`), JSON.stringify(site));
  }
  const change = 'examples/arbiter/apps';
  const one = stowage(['check', join(sites, 'site-0.json'), change], 3);
  const fleet = stowage(['check', '--fleet', sites, change], 1, { peak: true });
  return [
    atMost(`check of a fleet of ${SITES} sites, against separate runs`, fleet, { seconds: one.seconds * SITES }, 0.2),
    within('its memory', fleet, 1),
  ];
}

export function pageFigures(folder: string, dump: string): Figure[] {
  const page = stowage(['check', dump, '-o', 'html']);
  const file = join(folder, 'page.html');
  writeFileSync(file, page.stdout);
  const mebibytes = statSync(file).size / 2 ** 20;
  return [
    atMost('the page of 500 nodes, against the text report', page, stowage(['check', dump]), 1.3),
    { name: 'its size', value: `${mebibytes.toFixed(1)} MiB`, goal: 'under 3 MiB', met: mebibytes < 3 },
  ];
}
