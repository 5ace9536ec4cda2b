"""Results as pictures: the plots and the HTML report."""
