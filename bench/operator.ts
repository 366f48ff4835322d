// The operator on a real API server with 500 nodes. Alone: `node scripts/build.mjs && npx tsx bench/operator.ts`.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Agent, request } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { readyNode, startControlPlane, until } from '../test/cluster/support/control-plane.ts';
import type { ControlPlane } from '../test/cluster/support/control-plane.ts';
import {
  install,
  issueCertificate,
  label,
  placement,
  reaches,
  startOperator,
  tlsFlags,
} from '../test/operator/support.ts';
import { deployment, pod, running } from '../test/support/objects.ts';

interface Result {
  name: string;
  value: string;
  goal: string;
  met: boolean;
}

const [NODES, WORKLOADS, REPLICAS, POOL, RELABELS, REQUESTS] = [500, 200, 10, 20, 10, 3000];

const EMPTY_HANDLER = `
  const [cert, key] = ['tls.crt', 'tls.key'].map((file) => require('node:fs').readFileSync(file));
  const server = require('node:https').createServer({ cert, key }, (request, response) =>
    request.resume().on('end', () => response.end('{}')));
  server.listen(0, '127.0.0.1', () => console.log(server.address().port));`;

const router = deployment('router', 1, { ports: [{ containerPort: 80, hostPort: 80 }] });
const names = (count: number, from = 0) => Array.from({ length: count }, (_, at) => `n${(from + at) % NODES}`);

/** Pods are made bound and Ready, so that only the API server and the operator are running. */
async function populate(plane: ControlPlane): Promise<void> {
  await install(plane);
  const nodes = names(NODES).map((name, at) => readyNode(name, { labels: at < POOL ? { router: 'true' } : {} }));
  const workloads = Array.from({ length: WORKLOADS }, (_, at) =>
    running(deployment(`app${at}`, REPLICAS), names(REPLICAS, at * REPLICAS)),
  );
  const queue = [...nodes, router, ...workloads.flat()].values();
  const create = async () => {
    for (const object of queue) {
      for (const owner of object.metadata.ownerReferences ?? []) owner.uid = owner.name;
      await plane.api.create(object);
      if (object.kind === 'Pod') await plane.api.patch(object, { status: object.status }, 'status');
    }
  };
  await Promise.all(Array.from({ length: 16 }, create));
  const spec = { nodes: { matchLabels: { router: 'true' } }, mode: 'Require', exclusive: true, replicas: 'PerNode' };
  await plane.api.create(placement('router', spec));
}

/** From the label to both the taint and the replica count. */
async function relabel(plane: ControlPlane, name: string, replicas: number): Promise<number> {
  const started = performance.now();
  const node = await label(plane, name, { router: 'true' });
  await until(
    async () => (await plane.api.get(node))!.spec.taints && (await plane.api.get(router))!.spec.replicas === replicas,
    { intervalMs: 20 },
  );
  return (performance.now() - started) / 1000;
}

/** Calls the servers in turn, so that the machine's load weighs on both alike. */
async function p99s(ports: number[], ca: Buffer): Promise<number[]> {
  const agent = new Agent({ ca, keepAlive: true });
  const object = pod('router', {}, { app: 'router' });
  const review = { uid: 'u', kind: { kind: 'Pod' }, operation: 'CREATE', namespace: 'default', object };
  const body = JSON.stringify({ apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', request: review });
  const times = ports.map((): number[] => []);
  for (let round = -200; round < REQUESTS; round++) {
    for (const [at, port] of ports.entries()) {
      const started = performance.now();
      const [response] = await once(request({ host: '127.0.0.1', port, method: 'POST', agent }).end(body), 'response');
      const answer = await text(response);
      if (round >= 0) times[at]!.push(performance.now() - started);
      if (at === 0 && !answer.includes('JSONPatch')) throw new Error(`The webhook made no patch: ${answer}`);
    }
  }
  agent.destroy();
  return times.map((each) => each.sort((a, b) => a - b)[Math.floor(REQUESTS * 0.99)]!);
}

export async function operatorBench(): Promise<Result[]> {
  const plane = await startControlPlane();
  const stops: (() => unknown)[] = [() => plane.stop()];
  try {
    await populate(plane);
    const tls = join(plane.dir, 'tls');
    const certificate = issueCertificate(tls);
    const operator = await startOperator(plane, ['operator', '--check-interval=0', ...tlsFlags(tls)]);
    stops.push(() => operator.stop('SIGKILL'));
    await reaches(plane, 'router', 'Applied');

    const seconds: number[] = [];
    for (const [at, name] of names(RELABELS, POOL).entries()) seconds.push(await relabel(plane, name, POOL + at + 1));
    seconds.sort((a, b) => a - b);

    const empty = spawn(process.execPath, ['-e', EMPTY_HANDLER], { cwd: tls, stdio: ['ignore', 'pipe', 'inherit'] });
    stops.push(() => empty.kill());
    const emptyPort = Number(String((await once(empty.stdout, 'data'))[0]));
    const [webhook, baseline] = (await p99s([operator.webhookPort, emptyPort], certificate)) as [number, number];

    const standby = await startOperator(plane, ['operator', '--check-interval=0']);
    stops.push(() => standby.stop('SIGKILL'));
    await operator.stop('SIGKILL');
    const takeover = await relabel(plane, `n${POOL + RELABELS}`, POOL + RELABELS + 1);
    return [
      {
        name: `operator: a relabelled node is reflected (${NODES} nodes, ${WORKLOADS * REPLICAS} pods)`,
        value: `${seconds[RELABELS / 2]!.toFixed(2)} s median, ${seconds.at(-1)!.toFixed(2)} s worst of ${RELABELS}`,
        goal: 'within 2 s',
        met: seconds.at(-1)! <= 2,
      },
      {
        name: "operator: the webhook's p99 against an empty handler's",
        value: `${(webhook / baseline).toFixed(1)} times (${webhook.toFixed(2)} ms and ${baseline.toFixed(2)} ms)`,
        goal: 'under 10 times',
        met: webhook < 10 * baseline,
      },
      {
        name: "operator: from the leader's crash to the standby's first change",
        value: `${takeover.toFixed(1)} s`,
        goal: 'within 20 s',
        met: takeover <= 20,
      },
    ];
  } finally {
    for (const stop of stops.reverse()) await stop();
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) console.table(await operatorBench());
