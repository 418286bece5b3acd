% Factors a non-negative matrix by multiplicative updates, in Octave.
rand("state", 13);
data = rand(2000, 1000);
left = rand(2000, 16);
right = rand(16, 1000);

tic;
for step = 1:250
  right = right .* (left' * data) ./ (left' * left * right + eps);
  left = left .* (data * right') ./ (left * (right * right') + eps);
end
printf("result %.9g in %.4f s\n", norm(data - left * right, "fro"), toc);
