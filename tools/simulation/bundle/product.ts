/** What the simulation runs of one build's functions. It is bundled for today's source, and for the release's. */
export { createAws } from '../../../functions/aws/clients.js';
export { createNotifier } from '../../../functions/handlers/create-notifier.js';
export { createObserver } from '../../../functions/handlers/create-observer.js';
export { createRepairer } from '../../../functions/handlers/create-repairer.js';
export { parseSettings } from '../../../functions/settings.js';
export { seedIds } from './seeded-crypto.js';
