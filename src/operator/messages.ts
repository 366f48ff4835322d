// The messages that pass between the operator's main thread and its worker threads.
import { Worker } from 'node:worker_threads';
import type { RequirementVerdict } from '../check/requirements.ts';
import type { ClusterAccess } from '../input/options.ts';
import type { Document, Input } from '../model/document.ts';
import type { PassResult } from './write/reconciler.ts';

/**
 * The main thread keeps the Lease and answers HTTP. A simulation of a large cluster takes seconds and cannot yield,
 * so the controller has a thread of its own, and each periodic check yet another.
 */
export type WorkerJob = ({ role: 'controller' } & ControllerSettings) | { role: 'check'; input: Input };

export interface ControllerSettings {
  access: ClusterAccess;
  writeDeadline: SharedArrayBuffer;
  dryRun: boolean;
  checkSeconds: number;
  logLevel: string;
  /** Whether the main thread wants `pools` messages. */
  webhook: boolean;
}

export interface CheckResult {
  findings: { rule: string; severity: string; count: number }[];
  complete: boolean;
  requirements: { name: string; verdict: RequirementVerdict['verdict']; message: string }[];
}

export type ToController = 'leading' | 'stop';

export type FromController =
  | { type: 'synced' }
  | { type: 'listed'; resource: string }
  | { type: 'pools'; documents: Document[] }
  | { type: 'pass'; seconds: number; result: PassResult }
  | { type: 'check'; result: CheckResult }
  | { type: 'stopped' };

export function startWorker(job: WorkerJob): Worker {
  return new Worker(new URL('./worker.js', import.meta.url), { workerData: job });
}
