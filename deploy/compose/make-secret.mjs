// Writes a random secret to the file that it is given, unless there is one.
import { randomBytes } from 'node:crypto';
import { existsSync, renameSync, writeFileSync } from 'node:fs';

const [file] = process.argv.slice(2);
if (!existsSync(file)) {
  // Renamed into place, so that a crash leaves no empty secret behind.
  writeFileSync(`${file}.draft`, randomBytes(32).toString('hex'), { flush: true });
  renameSync(`${file}.draft`, file);
}
