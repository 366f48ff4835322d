import { writeFileSync } from 'node:fs';
import { schemaFiles } from './schemas.ts';

for (const [file, text] of Object.entries(schemaFiles())) writeFileSync(file, text);
