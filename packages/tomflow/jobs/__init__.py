"""The jobs that the rules run. There is one thin module for each rule file, which joins the packages."""
