-- On the site no widget runs, so each one's picture is unfolded.
function RawBlock(block)
  block.text = block.text:gsub('<details class="picture"', '<details class="picture" open')
  return block
end

-- Quarto publishes nothing from outside its project, so _quarto.yml copies the pictures in.
function Image(image)
  image.src = image.src:gsub("%.%./docs/images/", "images/")
  return image
end
