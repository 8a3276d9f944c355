"use strict";
const panel = document.getElementById("evidence");
const panelBody = document.getElementById("evidence-body");

function choose(sentence, source) {
  document.querySelector(".chosen")?.classList.remove("chosen");
  panel.hidden = !sentence;
  if (!sentence) return;
  sentence.classList.add("chosen");
  panelBody.replaceChildren(document.getElementById(`why-${sentence.id}`).content.cloneNode(true));
  const asked = panelBody.querySelector(`[data-source="${source}"]`);
  if (asked) panelBody.querySelector(".passage").before(asked);
  panel.scrollTop = 0;
  const words = panelBody.querySelector(".excerpt, mark");
  if (words && words.offsetTop > panel.clientHeight * 0.7) panel.scrollTop = words.offsetTop - 60;
}

document.addEventListener("click", (event) => {
  const citation = event.target.closest(".citation");
  const sentence = event.target.closest(".sentence");
  const toReview = event.target.closest(".review a");
  if (citation) {
    event.preventDefault();
    choose(sentence, citation.dataset.source);
  } else if (sentence && getSelection().isCollapsed) {
    choose(sentence);
  } else if (toReview) {
    choose(document.querySelector(toReview.hash));
  } else if (event.target.id === "close") {
    choose(null);
  }
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") choose(null);
});
