import { afterAll, beforeAll, expect, test } from 'vitest';
import { ACCEPTED_RESOURCES, MERGES, REFUSED_RESOURCES } from '../support/reader-cases.ts';
import { startControlPlane } from './support/control-plane.ts';
import type { ControlPlane } from './support/control-plane.ts';

let plane: ControlPlane;
beforeAll(async () => {
  plane = await startControlPlane();
});
afterAll(() => plane.stop());

test.each(MERGES)('kubectl reads %s as Stowage does', async (_, text, value) => {
  const manifest = `apiVersion: example.com/v1\nkind: Example\nmetadata: {name: a}\n${text}`;
  const { stdout, stderr } = await plane.kubectl(['label', '--local', '-f', '-', 'k=v', '-o', 'json'], manifest);
  expect(stderr).toBe('');
  expect(JSON.parse(stdout).c).toEqual(value);
});

async function dryRun(object: object) {
  const collection = (await plane.api.pathOf(object)).replace(/\/[^/]+$/, '');
  return (await plane.api.fetch('POST', `${collection}?dryRun=All&fieldValidation=Strict`, object)).status;
}

test.each(REFUSED_RESOURCES)('the API server refuses what gets "%s"', async (_, object) => {
  expect([400, 403, 422]).toContain(await dryRun(object));
});

test.each(ACCEPTED_RESOURCES)('the API server accepts $kind %#', async (object) => {
  expect(await dryRun(object)).toBe(201);
});
