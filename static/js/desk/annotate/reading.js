// Whether the annotator can have read the text: its end has been on screen, and there was time to get there.

const FASTEST_READING = 60; // characters a second, which is about 600 words a minute

export function whenRead(passage, then) {
  const timeIsUp = new Promise((resolve) => setTimeout(resolve, (1000 * passage.length) / FASTEST_READING));
  const endIsSeen = new Promise((resolve) => {
    function look() {
      if (passage.root.getBoundingClientRect().bottom <= innerHeight) resolve();
    }
    for (const name of ["scroll", "resize"]) addEventListener(name, look, { passive: true });
    look();
  });
  Promise.all([timeIsUp, endIsSeen]).then(then);
}
