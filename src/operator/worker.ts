// The entry point of the operator's worker threads, which run the controller or one periodic check.
import { parentPort, workerData } from 'node:worker_threads';
import type { WorkerJob, ToController } from './messages.ts';

const job = workerData as WorkerJob;
const port = parentPort!;

if (job.role === 'check') {
  const { countFindings } = await import('./findings.ts');
  port.postMessage(countFindings(job.input));
} else {
  const { PlacementController } = await import('./controller.ts');
  const controller = new PlacementController(job, (message) => port.postMessage(message));
  port.on('message', (message: ToController) => (message === 'stop' ? controller.stop() : controller.wake(0)));
  await controller.run();
}
