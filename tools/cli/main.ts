#!/usr/bin/env node
import { fail } from './exit.ts';
import { createProgram } from './program.ts';

await createProgram().parseAsync().catch(fail);
