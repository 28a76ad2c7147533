// Runs in the browser: the session in the address, with no marks or controls.
import { Connection, Follower } from "../../src/lib/index.js";
import { View } from "../../src/view/index.js";

const connection = new Connection(`ws://${location.host}/socket`);
const view = new View(document.querySelector("canvas")!);
view.setRenderSettings({ trails: false, contacts: false, labels: false, gizmos: false });
view.show(new Follower(connection, location.search.slice(1)), connection);
Object.assign(globalThis, { view });
