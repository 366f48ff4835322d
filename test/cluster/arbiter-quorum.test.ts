import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, it, onTestFinished } from 'vitest';
import { simulate } from '../../src/index.ts';
import { inputOf } from '../support/objects.ts';
import { binary } from './support/binaries.ts';
import { Daemon, freePort, retryingTakenPorts } from './support/daemon.ts';
import { until } from './support/until.ts';

const NAMES = ['master-0', 'master-1', 'arbiter-0'];

const etcdctl = (url: string, ...args: string[]) =>
  promisify(execFile)(binary('etcdctl'), [`--endpoints=${url}`, '--command-timeout=3s', ...args]);

const commits = (url: string) =>
  etcdctl(url, 'put', 'key', 'value').then(
    () => true,
    () => false,
  );

async function statusOf(url: string) {
  return JSON.parse((await etcdctl(url, 'endpoint', 'status', '-w', 'json')).stdout)[0].Status;
}

async function startMembers() {
  const root = mkdtempSync(join(tmpdir(), 'stowage-etcd-'));
  const address = async () => `http://127.0.0.1:${await freePort()}`;
  const planned = await Promise.all(NAMES.map(async (name) => ({ name, url: await address(), peer: await address() })));
  const members = planned.map(({ name, url, peer }) => {
    const dir = join(root, name);
    mkdirSync(dir);
    const flags = [
      `--name=${name}`,
      `--data-dir=${join(dir, 'data')}`,
      `--listen-client-urls=${url}`,
      `--advertise-client-urls=${url}`,
      `--listen-peer-urls=${peer}`,
      `--initial-advertise-peer-urls=${peer}`,
      `--initial-cluster=${planned.map((each) => `${each.name}=${each.peer}`).join()}`,
      '--unsafe-no-fsync',
    ];
    return { name, url, daemon: new Daemon('etcd', flags, dir) };
  });
  onTestFinished(async () => {
    for (const { daemon } of members) await daemon.stop();
    rmSync(root, { recursive: true, force: true });
  });
  await Promise.all(members.map(({ daemon, url }) => daemon.ready(() => commits(url))));
  return members;
}

function predictsQuorum(lost: string[]) {
  const { findings } = simulate(inputOf([]), { topology: 'arbiter', disruptions: lost.map((lose) => ({ lose })) });
  return !findings.some(({ rule }) => rule === 'quorum-lost');
}

it.each([
  ['master-0', 'arbiter-0'],
  ['arbiter-0', 'master-1'],
  ['master-1', 'master-0'],
])('etcd commits without %s, and stops without %s too', async (first, second) => {
  const members = await retryingTakenPorts(startMembers);
  const stop = (lost: string) => members.find(({ name }) => name === lost)!.daemon.stop();
  const { url } = members.find(({ name }) => name !== first && name !== second)!;

  await stop(first);
  expect(await until(() => commits(url))).toBe(predictsQuorum([first]));

  await stop(second);
  // A slow machine fails a write too, so first the survivor must answer that it has no leader.
  await until(async () => !(await statusOf(url)).leader);
  expect(await commits(url)).toBe(predictsQuorum([first, second]));
});
