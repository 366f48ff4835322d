// The parts of the benchmark that need inputs of their own.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { hardCluster, listFile } from './shapes.ts';
import { atMost, type Figure, stowage, within } from './measure.ts';

export function explainFigures(fresh: string): Figure[] {
  const text = stowage(['explain', fresh], 1, { peak: true });
  const streamed = (format: string) => stowage(['explain', fresh, '-o', format], 1, { peak: true, discard: true });
  return [
    atMost('explain of 15,000 unplaced pods, against plan', text, stowage(['plan', fresh]), 3),
    within('its memory', text, 0.39),
    ...['json', 'yaml'].map((format) => within(`its memory with -o ${format}`, streamed(format), 0.39)),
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
  const file = listFile(folder, 'requirements', items);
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
