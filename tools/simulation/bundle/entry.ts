/** Only the bundler loads this file. */
export { readAssembly } from '../../../test/sandbox/assembly/assembly.js';
export { simulate } from '../run.js';
export * as product from './product.js';
